"""What draws a finished scene."""
