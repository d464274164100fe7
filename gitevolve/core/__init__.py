"""Errors, configuration, and where files live."""
