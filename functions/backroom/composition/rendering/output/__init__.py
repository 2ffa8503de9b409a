"""From an engine's pixels to a file for the printer."""
