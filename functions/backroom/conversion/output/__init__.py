"""From an engine's PDF to the files that were asked for."""
