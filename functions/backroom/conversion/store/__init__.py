"""All of conversion's SQL."""
