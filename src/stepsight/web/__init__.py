"""The local page of `stepsight serve`."""
