"""The engines, which draw a prepared scene to pixels."""
