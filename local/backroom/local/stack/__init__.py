"""The local stack: template.yaml deployed to ministack, an AWS emulator, beside a private PostgreSQL and Redis."""
