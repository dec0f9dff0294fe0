"""The one reader of Word files. `read` makes a page's blocks of what it gives, and `draft` makes Markdown."""
