"""All of composition's SQL."""
