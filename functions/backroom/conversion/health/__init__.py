"""Health checks of the engines."""
