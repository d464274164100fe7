"""The user's rules across projects."""
