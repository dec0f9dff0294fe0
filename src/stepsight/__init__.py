"""stepsight understands step-by-step guides with photos."""
