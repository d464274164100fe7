"""What an agent should know now."""
