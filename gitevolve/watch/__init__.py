"""Watched commands: a failure, and the lesson that its next pass gives."""
