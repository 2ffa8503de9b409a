"""Leafer's JSON: validation, geometry, colours and the page's size on paper."""
