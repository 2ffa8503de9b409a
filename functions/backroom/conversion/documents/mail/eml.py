"""Reads a MIME message: an eml file, Apple's emlx, or an mbox file of one message."""

import email
import re
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError, StartBoundaryNotFoundDefect
from email.header import decode_header
from email.message import Message as Part
from email.policy import Compat32
from email.utils import collapse_rfc2231_value
from pathlib import Path
from typing import cast

import nh3

from backroom.backbone.errors import Permanent
from backroom.conversion.documents.damage import Damaged
from backroom.conversion.documents.mail.message import HEADERS, Attachment, Body, Message, encrypted_error

_MBOX_SEPARATOR = re.compile(rb"(?m)^From \S+ .*\d:\d\d.*\n[\w-]+:")
_ENCODED_WORDS = re.compile(r"=\?[\w*.-]+\?[bBqQ]\?[^?]*\?=(?:\s*=\?[\w*.-]+\?[bBqQ]\?[^?]*\?=)*")
_SHOWN_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class _RawHeaders(Compat32):
    """Gives each header unfolded, as Latin-1 with one character for each byte. The other policies lose 8-bit text."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return re.sub(r"\r?\n", "", value).encode("ascii", "surrogateescape").decode("latin-1")


def read(path: Path) -> Message:
    root, message = email.message_from_bytes(_single_message(path.read_bytes()), policy=_RawHeaders()), Message()
    charset = next(filter(None, root.get_charsets()), None)
    for name in HEADERS:
        message.headers[name] = ", ".join(_header(each, charset, message) for each in root.get_all(name, []))
    _collect(root, message)
    return message


def _single_message(data: bytes) -> bytes:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if length := re.match(rb"(\d{1,10})\s*\n", data):  # emlx: the length, the message, and Apple's notes on it
        if len(data) < (end := length.end() + int(length[1])):
            raise Damaged
        return data[length.end() : end]
    if data.startswith(b"From ") and (count := len(_MBOX_SEPARATOR.findall(data))) > 1:
        raise Permanent("unsupported_type", f"it is a mailbox of {count:,} messages; save each as an eml file")
    return data


def _collect(part: Part, message: Message) -> None:
    kind = part.get_content_type()
    if any(isinstance(each, CloseBoundaryNotFoundDefect | StartBoundaryNotFoundDefect) for each in part.defects):
        raise Damaged
    if kind in _ENCRYPTED and not message.parts:
        raise encrypted_error()
    if kind.startswith("multipart/") and part.is_multipart():
        children = cast(list[Part], part.get_payload())
        if kind == "multipart/alternative" and children:  # one body in several forms, and perhaps an invitation
            best = max(reversed(children), key=_richness)
            children = [each for each in children if each is best or not _richness(each)]
        for child in children:
            _collect(child, message)
    elif _is_body(part):
        message.parts.append(_body(part, message))
    elif kind not in _SIGNATURES:
        message.attachments.append(attachment := _attachment(part, message))
        if attachment.is_inline and kind in _SHOWN_PICTURES:
            message.parts.append(attachment)


def _is_body(part: Part) -> bool:
    disposition = part.get_content_disposition()
    is_file = disposition == "attachment" or (disposition != "inline" and part.get_filename() is not None)
    return part.get_content_type() in ("text/plain", "text/html") and not is_file


def _richness(part: Part) -> int:
    """2 for an HTML body, 1 for plain text, and 0 for no body."""
    kinds = {each.get_content_subtype() for each in part.walk() if _is_body(each) and not _is_blank(each)}
    return 2 if "html" in kinds else len(kinds)


def _is_blank(part: Part) -> bool:
    text = _content(part).decode("latin-1")
    return not (nh3.clean(text, tags={"img"}) if part.get_content_subtype() == "html" else text).strip()


def _body(part: Part, message: Message) -> Body:
    data, is_html = _content(part), part.get_content_subtype() == "html"
    text = message.decode(data, part.get_content_charset())
    if not is_html and str(part.get_param("format")).lower() == "flowed":
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        # A line that ends in a space goes on in the next. Quotations and the signature's mark keep their lines.
        text = re.sub(r"(?m)^(?!>|-- \r?$) ?(.*) \r?\n(?![>\r\n])", rf"\1{space}", text)
    return Body(text, is_html)


def _attachment(part: Part, message: Message) -> Attachment:
    given = part.get_param("filename", header="content-disposition") or part.get_param("name") or ""
    name = collapse_rfc2231_value(given) if isinstance(given, tuple) else _header(given, None, message)
    if part.is_multipart():  # an attached message
        inner = cast(list[Part], part.get_payload())
        subject = _header(inner[0].get("Subject", ""), None, message) if inner else ""
        return Attachment(name or subject or part.get_content_type(), None)
    return Attachment(
        name or part.get_content_type(),
        _content(part),
        part.get_content_type(),
        content_id=part.get("Content-ID", "").strip("<> "),
        location=part.get("Content-Location", "").strip(),
        is_inline=part.get_content_disposition() == "inline",
    )


def _header(value: str, charset: str | None, message: Message) -> str:
    def decoded(words: re.Match[str]) -> str:
        try:
            pieces = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(each if isinstance(each, str) else message.decode(each, label) for each, label in pieces)

    return _ENCODED_WORDS.sub(decoded, message.decode(value.encode("latin-1"), None if value.isascii() else charset))


def _content(part: Part) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
