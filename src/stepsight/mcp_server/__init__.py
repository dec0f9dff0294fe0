"""`stepsight mcp`: a Model Context Protocol server, through which the user's own agent is the judge."""
