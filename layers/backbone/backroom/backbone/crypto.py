"""Hashing and encryption. Keyed hashes and encryption use the stack's own secret."""

import base64
import hashlib
import hmac
import json

from cryptography.fernet import Fernet

from backroom.backbone.stores import aws


def hash_token(token: str) -> str:
    """The hash under which an API key or token is stored. Both are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def keyed_hash(*parts: str | None) -> str:
    """An HMAC of the parts under the stack's secret. It is safe to store even if a part could be guessed."""
    return hmac.new(aws.secret("STACK_SECRET").encode(), json.dumps(parts).encode(), "sha256").hexdigest()


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(encrypted: str) -> str:
    return _cipher().decrypt(encrypted).decode()


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(keyed_hash("sealing"))))
