"""Turns a template and a customer's values into pixels. Only the Renderer function imports it."""
