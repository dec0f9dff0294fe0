"""Place photos, check them, and choose between a page's possible readings."""
