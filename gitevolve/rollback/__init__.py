"""Snapshots, rollbacks, validation and watched commands."""
