"""A module for each family of readers. tools/fuzz_readers.py runs the `READERS` of all that have them."""
