"""A client for the EvoMap Hub, reached directly or through Evolver's local Proxy."""
