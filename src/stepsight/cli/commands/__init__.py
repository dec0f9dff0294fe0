"""One module a command, holding a function of the module's name: parse, call the library, print."""
