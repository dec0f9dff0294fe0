"""A built site, which says what each page shows, and the way back from it to the sources."""
