"""All that knows a programming language: comments, tokens, symbols, tests and fingerprints."""
