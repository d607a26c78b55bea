"""Writing a workspace to one file, and bringing it back. Both need the store and access."""
