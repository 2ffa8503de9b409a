"""Office documents become PDF, page pictures or text."""
