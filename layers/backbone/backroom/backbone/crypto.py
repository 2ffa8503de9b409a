"""Hashing and encryption. Keyed hashes and encryption use the stack's own secret."""

import base64
import hashlib
import hmac
import json
from typing import Annotated, TypeVar

from cryptography.fernet import Fernet
from pydantic import BaseModel, BeforeValidator, PlainSerializer

from backroom.backbone.stores import aws

M = TypeVar("M", bound=BaseModel)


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


# For a field of a stored model that holds credentials: its JSON is one encrypted string. The plain object that earlier
# versions stored is read too.
Encrypted = Annotated[
    M,
    BeforeValidator(lambda stored: json.loads(decrypt(stored)) if isinstance(stored, str) else stored),
    PlainSerializer(lambda model: encrypt(model.model_dump_json()), when_used="json"),
]
