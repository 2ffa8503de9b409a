"""The SQL of links, webhooks and their deliveries. Jobs, files and keys have their stores in the backbone."""
