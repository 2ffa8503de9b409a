"""Clients of PostgreSQL, Redis, S3, SQS and DynamoDB."""
