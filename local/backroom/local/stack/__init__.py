"""The real template on ministack, beside a private PostgreSQL and Redis."""
