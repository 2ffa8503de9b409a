"""Decrypts Microsoft Office files, with msoffcrypto."""

from pathlib import Path

import msoffcrypto
from msoffcrypto.exceptions import DecryptionError, FileFormatError, InvalidKeyError, ParseError

from backroom.backbone.errors import Permanent
from backroom.conversion.documents import input_errors
from backroom.conversion.documents.damage import parsing
from backroom.conversion.documents.encryption import ppt

# Office encrypts a write-protected workbook or presentation with one of these, and opens it without asking.
_DEFAULT_PASSWORDS = ("VelvetSweatshop", "/01Hannes Ruescher/01")


def decrypt(path: Path, password: str | None) -> Path | None:
    """The path of a decrypted copy, or None if the file is not encrypted."""
    plain = path.with_name("decrypted")
    with parsing(FileFormatError, ParseError, AssertionError), path.open("rb") as source:
        try:
            locked = msoffcrypto.OfficeFile(source)
            if not locked.is_encrypted():
                return None
        except Exception:  # a format that msoffcrypto does not know, such as Excel 95, may well be plain
            return None
        for key in filter(None, (password, *_DEFAULT_PASSWORDS)):
            try:
                locked.load_key(password=key, **({"verify_password": True} if locked.format == "ooxml" else {}))
                if locked.format == "ppt97":
                    ppt.decrypt(locked, path, plain)
                else:
                    with plain.open("wb") as target:
                        locked.decrypt(target)
                return plain
            except InvalidKeyError:
                continue
            except DecryptionError as error:
                raise Permanent("unsupported_type", "has a kind of protection that cannot be opened here") from error
    raise input_errors.password_wrong() if password else input_errors.password_required()
