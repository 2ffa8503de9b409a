"""Office documents become PDF."""
