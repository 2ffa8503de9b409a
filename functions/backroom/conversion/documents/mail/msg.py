"""Reads Outlook's msg file: an OLE file with a folder of properties for the message, each recipient and attachment."""

import email
import struct
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from enum import IntEnum
from pathlib import Path

import compressed_rtf
import olefile

from backroom.conversion.documents.damage import parsing
from backroom.conversion.documents.mail import rtf_body
from backroom.conversion.documents.mail.message import Attachment, Body, Message, encrypted_error

_RECIPIENT_KINDS = {1: "To", 2: "Cc", 3: "Bcc"}
_FILETIME_START = datetime(1601, 1, 1, tzinfo=UTC)
# Windows' code pages that Python does not know as cp<number>.
_CHARSETS = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 50221: "iso-2022-jp"}
_CHARSETS |= {51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030"} | {28590 + n: f"iso8859-{n}" for n in range(1, 16)}


class _Tag(IntEnum):
    """The ids of the properties, from Microsoft's [MS-OXPROPS]."""

    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    SENT_AT = 0x0039
    TRANSPORT_HEADERS = 0x007D
    RECIPIENT_KIND = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    DELIVERED_AT = 0x0E06
    TEXT = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    NAME = 0x3001
    ADDRESS = 0x3003
    CONTENT = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    MEDIA_TYPE = 0x370E
    CONTENT_ID = 0x3712
    CONTENT_LOCATION = 0x3713
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01


class _Properties:
    """Numbers are in one table, with 16 bytes for each. A text or a binary value has a stream of its own."""

    def __init__(self, ole: olefile.OleFileIO, folder: str, message: Message, charset: str | None = None) -> None:
        self._ole, self._folder, self._message = ole, folder, message
        table = ole.openstream(f"{folder}__properties_version1.0").read()[8 if folder else 32 :]
        self._numbers = dict(struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16]))
        self.charset = charset or self.charset_in(_Tag.CODE_PAGE) or self.charset_in(_Tag.INTERNET_CODE_PAGE)

    def number(self, tag: _Tag) -> int:
        return int(self._numbers.get(tag, 0)) & 0xFFFFFFFF

    def time(self, tag: _Tag) -> datetime | None:
        return _FILETIME_START + timedelta(seconds=ticks // 10**7) if (ticks := self._numbers.get(tag)) else None

    def charset_in(self, tag: _Tag) -> str | None:
        return _CHARSETS.get(page, f"cp{page}") if (page := self.number(tag)) else None

    def binary(self, tag: _Tag, kind: str = "0102") -> bytes | None:
        name = f"{self._folder}__substg1.0_{tag:04X}{kind}"
        return bytes(self._ole.openstream(name).read()) if self._ole.exists(name) else None

    def text(self, *tags: _Tag) -> str:
        """The first of these properties that has a value."""
        for tag in tags:
            if wide := self.binary(tag, "001F"):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self.binary(tag, "001E"):
                return self._message.decode(narrow, self.charset).rstrip("\0")
        return ""


def read(path: Path) -> Message:
    message = Message()
    with parsing(), olefile.OleFileIO(path) as ole:
        root = _Properties(ole, "", message)
        folders = sorted({each[0] for each in ole.listdir() if len(each) > 1})
        recipients, attachments = (
            [_Properties(ole, f"{name}/", message, root.charset) for name in folders if name.startswith(prefix)]
            for prefix in ("__recip_", "__attach_")
        )
        message.headers = _headers(root, recipients)
        message.attachments = [_attachment(each) for each in attachments]
        message.parts = [body := _body(root, message)]
        is_encrypted = ".smime" in root.text(_Tag.MESSAGE_CLASS).lower() and not body.text.strip()
    if is_encrypted:
        raise encrypted_error()
    return message


def _headers(root: _Properties, recipients: list[_Properties]) -> dict[str, str]:
    headers = {"From": _address(root.text(_Tag.SENDER_NAME), root.text(_Tag.SENDER_SMTP_ADDRESS, _Tag.SENDER_ADDRESS))}
    for kind, name in _RECIPIENT_KINDS.items():
        headers[name] = ", ".join(
            _address(each.text(_Tag.NAME), each.text(_Tag.SMTP_ADDRESS, _Tag.ADDRESS))
            for each in recipients
            if (each.number(_Tag.RECIPIENT_KIND) & 3 or 1) == kind
        )
    # The original header has the sender's time zone. Outlook's own times are in UTC.
    written = email.message_from_string(root.text(_Tag.TRANSPORT_HEADERS))["Date"]
    sent = root.time(_Tag.SENT_AT) or root.time(_Tag.DELIVERED_AT)
    return headers | {
        "Date": str(written or (format_datetime(sent) if sent else "")),
        "Subject": root.text(_Tag.SUBJECT),
    }


def _address(name: str, address: str) -> str:
    if "@" not in address:  # Exchange's internal addresses mean nothing to a reader
        return name
    return f"{name} <{address}>" if name.strip("'") not in ("", address) else address


def _body(root: _Properties, message: Message) -> Body:
    if html := root.binary(_Tag.HTML):
        return Body(message.decode(html.rstrip(b"\0"), root.charset_in(_Tag.INTERNET_CODE_PAGE)), is_html=True)
    if text := root.text(_Tag.HTML):
        return Body(text, is_html=True)
    with parsing(Exception):  # the library raises nothing more specific
        rtf = compressed_rtf.decompress(packed) if (packed := root.binary(_Tag.RTF)) else b""
    if rtf_body.holds_html(rtf):
        return Body(rtf_body.html(rtf), is_html=True)
    message.has_lost_formatting = bool(rtf) and not rtf_body.holds_plain_text(rtf)
    return Body(root.text(_Tag.TEXT) or rtf_body.text(rtf), is_html=False)


def _attachment(properties: _Properties) -> Attachment:
    return Attachment(
        properties.text(_Tag.FILE_NAME, _Tag.NAME, _Tag.SHORT_FILE_NAME) or "unnamed",
        properties.binary(_Tag.CONTENT),
        properties.text(_Tag.MEDIA_TYPE) or "application/octet-stream",
        content_id=properties.text(_Tag.CONTENT_ID).strip("<> "),
        location=properties.text(_Tag.CONTENT_LOCATION),
    )
