"""Lays out text for both engines, which get its outlines. Leafer's layout is right only for English and Chinese."""
