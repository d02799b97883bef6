"""Where the values inside one block come from, and where they go."""
