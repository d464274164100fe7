"""Warnings before a change goes back on what was learned."""
