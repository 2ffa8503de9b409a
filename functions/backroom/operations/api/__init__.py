"""The HTTP routes that belong to no single pipeline, one module for each resource."""
