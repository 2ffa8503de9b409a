"""The calculated prices: timelines, the rule sets that they share, and prices that have ended."""
