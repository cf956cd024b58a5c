"""`jostle mcp`: a scene served over the Model Context Protocol."""
