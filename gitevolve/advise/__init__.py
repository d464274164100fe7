"""Recall, the guard, context and proposals."""
