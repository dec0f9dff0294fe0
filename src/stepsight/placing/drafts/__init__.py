"""A first page for someone with no text yet: from a video, from pictures, or from a Word file."""
