"""Run a job over many guides: locally, or on Ray."""
