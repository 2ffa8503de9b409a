"""The commands that look after a stack's jobs, uploads, keys, settings and queues."""
