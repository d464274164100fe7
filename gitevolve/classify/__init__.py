"""Pure functions from a change and its message to what it is."""
