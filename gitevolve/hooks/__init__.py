"""Entry points for git's hooks."""
