"""Sharing memory through a remote, and purging it."""
