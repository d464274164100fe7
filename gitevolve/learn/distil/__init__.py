"""From a message and a diff to the words of a lesson."""
