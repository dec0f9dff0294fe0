"""Asks a vision-language model which step each picture shows, through the OpenAI chat-completions protocol."""
