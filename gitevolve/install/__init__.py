"""Writing git hooks and coding agents' settings."""
