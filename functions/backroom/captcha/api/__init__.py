"""The HTTP routes, and the models that only their requests and responses use."""
