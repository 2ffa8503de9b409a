"""Prepares every picture for the engines: verifies it, turns it upright, converts it to sRGB, crops and scales it."""
