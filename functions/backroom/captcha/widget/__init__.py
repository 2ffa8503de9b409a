"""The script that shows a challenge on a shop's page."""
