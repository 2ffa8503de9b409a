"""Text is laid out here, once, and engines get its outlines. Leafer's own is right for English and Chinese only."""
