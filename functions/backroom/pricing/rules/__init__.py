"""The arithmetic of docs/pricing.md, as plain functions over plain values."""
