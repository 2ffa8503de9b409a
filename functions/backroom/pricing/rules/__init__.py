"""The price calculation that docs/pricing.md describes. Nothing here uses a database or the network."""
