"""Finding what matters for a question or a change."""
