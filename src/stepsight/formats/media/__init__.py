"""Photos as files and bytes: decoding them, gathering them, and copying them for the web."""
