"""Slots are the elements of a template that a customer fills."""
