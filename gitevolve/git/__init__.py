"""The one door to the user's repository."""
