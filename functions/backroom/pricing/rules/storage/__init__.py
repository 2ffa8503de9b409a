"""The JSON formats of stored timelines, rule sets and histories."""
