"""Warnings before a mistake is repeated."""
