"""The journal's events: one typed definition for each type, and how a line is read and written."""

# Importing a definition is what makes its type known.
from gitevolve.memory.events import change_events, description_event, lesson_events

__all__ = ["change_events", "description_event", "lesson_events"]
