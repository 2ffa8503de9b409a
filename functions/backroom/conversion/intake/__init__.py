"""From the bytes that were sent to a file that an engine may open."""
