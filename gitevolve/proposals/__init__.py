"""From use, misses and repeated fixes to proposals, and the decisions on them."""
