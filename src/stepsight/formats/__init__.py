"""Files to and from guides, questions and photos."""
