"""Importers, GEP assets and the Hub client."""
