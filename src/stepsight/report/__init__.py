"""Results as terminal text, JSON, SARIF, HTML and plots."""
