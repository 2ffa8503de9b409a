"""A design template plus a customer's photos and words become artwork."""
