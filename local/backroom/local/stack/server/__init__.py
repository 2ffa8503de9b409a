"""The HTTP server in ministack's process, with its public port and its control port."""
