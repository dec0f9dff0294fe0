"""The public functions, one module a command. They wire the layers below together."""
