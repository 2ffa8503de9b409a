"""Looking at a change as a whole before it is written: its limits, its warnings, and what it does to prices."""
