"""Encrypts a ppt file as PowerPoint does, after [MS-PPT] 2.3.7. No program that the tests have can save one."""

import hashlib
import io
import math
import struct
from types import SimpleNamespace

import olefile
from msoffcrypto.format.ppt97 import construct_persistobjectdirectory
from msoffcrypto.method.rc4_cryptoapi import DocumentRC4CryptoAPI

SALT = bytes(range(16))
END_OF_CHAIN, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def encrypt(ppt, password):
    def rc4(data, block=0):  # it is its own inverse
        return DocumentRC4CryptoAPI.decrypt(password, SALT, 128, io.BytesIO(data), len(data) + 1, block).read()

    with olefile.OleFileIO(io.BytesIO(ppt)) as ole:
        slides, user, pictures = (
            bytearray(ole.openstream(name).read()) for name in ("PowerPoint Document", "Current User", "Pictures")
        )
    places = construct_persistobjectdirectory(
        SimpleNamespace(currentuser=io.BytesIO(user), powerpointdocument=io.BytesIO(slides))
    )
    (edit_at,) = struct.unpack_from("<I", user, 16)
    edit = slides[edit_at + 8 : edit_at + 36]
    for number, at in places.items():
        end = at + 8 + struct.unpack_from("<I", slides, at + 4)[0]
        slides[at:end] = rc4(slides[at:end], number)

    verifier = rc4(bytes(16) + hashlib.sha1(bytes(16)).digest())
    header = struct.pack("<8I", 4, 0, 0x6801, 0x8004, 128, 1, 0, 0) + bytes(2)
    key_info = struct.pack("<HHII", 4, 2, 4, len(header)) + header
    key_info += struct.pack("<I16s16sI20s", 16, SALT, verifier[:16], 20, verifier[16:])
    places[key_id := max(places) + 1] = len(slides)
    slides += record(0x2F14, key_info, version=15)
    struct.pack_into("<I", edit, 12, len(slides))
    slides += record(0x1772, b"".join(struct.pack("<II", 1 << 20 | number, at) for number, at in places.items()))
    struct.pack_into("<II", user, 12, 0xF3D1C4DF, len(slides))
    slides += record(0x0FF5, edit + struct.pack("<I", key_id))

    # One PNG picture: its header, id, tag and data are encrypted separately.
    pictures = b"".join(rc4(pictures[start:end]) for start, end in ((0, 8), (8, 24), (24, 25), (25, None)))
    return ole_file({"Pictures": pictures, "Current User": user, "PowerPoint Document": slides})


def record(kind, body, version=0):
    return struct.pack("<HHI", version, kind, len(body)) + body


def ole_file(streams):
    """Sectors of 512 bytes: the allocation table, the directory, and the streams. Padding spares it a mini stream."""
    table_sectors = 20

    def entry(name, kind, right, child, start, size):
        encoded = name.encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", encoded, len(encoded) + 2, kind, 1, FREE, right, child, start, size)

    table, body = [0xFFFFFFFD] * table_sectors + [END_OF_CHAIN], b""
    directory = entry("Root Entry", 5, FREE, 1, END_OF_CHAIN, 0)
    for number, (name, data) in enumerate(streams.items(), 1):
        start, size = len(table), max(len(data), 4096)
        count = math.ceil(size / 512)
        directory += entry(name, 2, number + 1 if number < len(streams) else FREE, FREE, start, size)
        table += [*range(start + 1, start + count), END_OF_CHAIN]
        body += data.ljust(count * 512, b"\0")
    fields = (0x3E, 3, 0xFFFE, 9, 6, 0, table_sectors, table_sectors, 0, 4096, END_OF_CHAIN, 0, END_OF_CHAIN, 0)
    header = olefile.MAGIC + struct.pack(f"<16x5H6x9I{table_sectors}I", *fields, *range(table_sectors))
    packed_table = struct.pack(f"<{len(table)}I", *table).ljust(table_sectors * 512, b"\xff")
    return header.ljust(512, b"\xff") + packed_table + directory + body
