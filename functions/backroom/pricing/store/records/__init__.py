"""The stored records and marketplace policies."""
