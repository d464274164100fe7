"""What a coding agent is told as it works."""
