"""A documentation site: its files, its settings, and where its links lead."""
