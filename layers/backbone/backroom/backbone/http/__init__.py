"""HTTP conventions: routing, keys, errors, idempotency and rate limits."""
