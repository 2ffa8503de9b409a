"""The data folder: its lock and secrets, the bucket in it, and the free space on its disk."""
