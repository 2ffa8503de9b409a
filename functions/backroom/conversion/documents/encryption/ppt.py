"""Decrypts a ppt file, following [MS-PPT] 2.3.7.

LibreOffice 7.4 cannot open one. msoffcrypto 6.1 checks the password, but its own decryption writes a file that
LibreOffice cannot open either, and leaves the pictures encrypted.
"""

import io
import struct
from pathlib import Path
from typing import Any

import olefile
from msoffcrypto.format.ppt97 import construct_persistobjectdirectory
from msoffcrypto.method.rc4_cryptoapi import DocumentRC4CryptoAPI

_SLIDES, _USER, _PICTURES = "PowerPoint Document", "Current User", "Pictures"
_KEY_RECORD, _NOT_ENCRYPTED = 0x2F14, 0xE391C05F
_METAFILES = (0xF01A, 0xF01B, 0xF01C)


def decrypt(locked: Any, source: Path, target: Path) -> None:
    """Write a decrypted copy of `source` to `target`. `locked` is msoffcrypto's file object, with its key loaded."""

    def plain(data: bytearray, start: int, size: int, block: int = 0) -> bytes:
        part = io.BytesIO(data[start : start + size])
        key = (locked.key, locked.salt, locked.keySize)
        return bytes(DocumentRC4CryptoAPI.decrypt(*key, part, blocksize=size + 1, block=block).read())

    # Rename the stream "EncryptedSummary", because LibreOffice refuses any file that has it.
    old, new = (name.encode("utf-16-le") for name in ("EncryptedSummary", "EncryptedSummarz"))
    target.write_bytes(source.read_bytes().replace(old, new))
    with olefile.OleFileIO(target, write_mode=True) as ole:
        streams = {
            name: bytearray(ole.openstream(name).read()) for name in (_SLIDES, _USER, _PICTURES) if ole.exists(name)
        }
        struct.pack_into("<I", streams[_USER], 12, _NOT_ENCRYPTED)
        slides = streams[_SLIDES]
        for number, at in construct_persistobjectdirectory(locked.data).items():
            if struct.unpack_from("<H", slides, at + 2)[0] != _KEY_RECORD:
                size = 8 + int.from_bytes(plain(slides, at, 8, number)[4:], "little")
                slides[at : at + size] = plain(slides, at, size, number)
        # Readers detect encryption by four extra bytes in the last edit record. Shorten it to the usual 28.
        struct.pack_into("<I", slides, struct.unpack_from("<I", streams[_USER], 16)[0] + 4, 28)
        pictures, at = streams.get(_PICTURES, bytearray()), 0
        while at + 8 <= len(pictures):
            instance, kind, size = struct.unpack("<HHI", plain(pictures, at, 8))
            # Each field is encrypted by itself: the header, one or two ids, a tag or a metafile's header, the data.
            fields = [8, *[16] * (1 + (instance >> 4 & 1)), 34 if kind in _METAFILES else 1]
            for length in (*fields, max(0, 8 + size - sum(fields))):
                pictures[at : at + length] = plain(pictures, at, length)
                at += length
        for name, data in streams.items():
            ole.write_stream(name, bytes(data))
