"""The models that all layers share. They are stored as JSON, so they must read what any earlier release stored."""
