"""Puts loose photos at a guide's steps: rolls, bursts, pins and drafts."""
