"""Finds the photos at fault: a module for each kind of finding, and the evidence that they share."""
