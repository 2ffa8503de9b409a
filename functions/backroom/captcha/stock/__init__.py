"""The stock of challenges that are generated ahead of time."""
