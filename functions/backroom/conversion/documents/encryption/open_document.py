"""Decrypts an OpenDocument file.

LibreOffice 7.4 cannot open the newest kind (AES-GCM with Argon2), and fails alike for a wrong password and for damage.
"""

import base64
import hashlib
import zipfile
import zlib
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from lxml import etree

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.conversion.documents import input_errors
from backroom.conversion.documents.damage import Damaged, parsing
from backroom.conversion.documents.packages import Package, attribute

_MANIFEST = "META-INF/manifest.xml"
_MAX_ROUNDS, _MAX_MEMORY_KIB = 1_000_000, 1 << 18  # the most work that deriving a key may take


def decrypt(path: Path, password: str | None) -> Path:
    if not password:
        raise input_errors.password_required()
    target, bytes_left = path.with_name("decrypted"), limits.UNPACKED_BYTES
    with parsing(), Package(path) as package, zipfile.ZipFile(target, "w") as plain:
        manifest = package.xml(_MANIFEST)
        encrypted = {attribute(each.getparent(), "full-path"): each for each in manifest.iter("{*}encryption-data")}
        for name in package.namelist():
            data = package.read(name)
            if name in encrypted:
                data = zlib.decompressobj(-15).decompress(
                    _decrypt_part(data, encrypted[name], password), bytes_left + 1
                )
                encrypted[name].getparent().remove(encrypted[name])
            if (bytes_left := bytes_left - len(data)) < 0:
                raise Permanent("too_large", f"unpacks to more than {limits.UNPACKED_BYTES // limits.MB} MB")
            if name == "encrypted-package":  # the newest encryption stores the whole document as this one part
                break
            if name != _MANIFEST:
                plain.writestr(name, data)
        plain.writestr(_MANIFEST, etree.tostring(manifest))
    if "encrypted-package" in encrypted:
        target.write_bytes(data)
    return target


def _decrypt_part(data: bytes, encryption: Any, password: str) -> bytes:
    algorithm, derivation = encryption.find("{*}algorithm"), encryption.find("{*}key-derivation")
    if algorithm is None or derivation is None:
        raise Damaged
    mode, iv = attribute(algorithm, "algorithm-name")[-10:], attribute(algorithm, "initialisation-vector")
    start, salt = hashlib.sha256(password.encode()).digest(), base64.b64decode(attribute(derivation, "salt"))
    rounds = int(attribute(derivation, "iteration-count") or attribute(derivation, "argon2-iterations"))
    memory = int(attribute(derivation, "argon2-memory", "0"))
    if mode not in ("aes256-cbc", "aes256-gcm") or rounds > (10 if memory else _MAX_ROUNDS) or memory > _MAX_MEMORY_KIB:
        raise Permanent("unsupported_type", "has a kind of protection that cannot be opened here; save it anew")
    if memory:
        lanes = int(attribute(derivation, "argon2-lanes"))
        key = Argon2id(salt=salt, length=32, iterations=rounds, lanes=lanes, memory_cost=memory).derive(start)
    else:
        key = hashlib.pbkdf2_hmac("sha1", start, salt, rounds, 32)
    if mode == "aes256-gcm":
        try:
            return AESGCM(key).decrypt(data[:12], data[12:], None)
        except InvalidTag:
            raise input_errors.password_wrong() from None
    padded = Cipher(algorithms.AES(key), modes.CBC(base64.b64decode(iv))).decryptor().update(data)
    packed = padded[: -padded[-1]]
    if hashlib.sha256(packed[:1024]).digest() != base64.b64decode(attribute(encryption, "checksum")):
        raise input_errors.password_wrong()
    return packed
