"""Checks of a change as a whole, before it is written: limits, warnings, and its effect on prices."""
