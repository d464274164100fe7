"""Catching up on commits, and all that needs history."""
