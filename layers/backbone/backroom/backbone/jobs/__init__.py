"""Jobs: accepted work that ends exactly once. docs/architecture.md walks through the six steps."""
