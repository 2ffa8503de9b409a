"""Money, times and URLs: how they are parsed, compared and written."""
