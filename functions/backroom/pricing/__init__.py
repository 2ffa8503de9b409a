"""Coupons and sales become an explainable price timeline for every SKU."""
