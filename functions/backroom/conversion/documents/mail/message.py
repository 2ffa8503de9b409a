"""A mail message, whichever format it came in."""

from dataclasses import dataclass, field

import chardet

from backroom.backbone.errors import Permanent
from backroom.conversion.documents.intake import charsets

HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")


@dataclass(frozen=True)
class Body:
    text: str
    is_html: bool


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes | None  # None for an attached message
    media_type: str = "application/octet-stream"
    content_id: str = ""
    location: str = ""  # the URL by which the body may refer to it
    is_inline: bool = False


@dataclass
class Message:
    headers: dict[str, str] = field(default_factory=dict)
    # In order. An attachment among them is a picture that the sender placed between two texts.
    parts: list[Body | Attachment] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    guessed_encoding: str | None = None
    has_lost_formatting: bool = False

    def decode(self, data: bytes, charset: str | None) -> str:
        """Mail programs often declare the wrong charset, or none. Text that is valid UTF-8 is hardly anything else."""
        if charsets.is_iso_2022_jp(data):
            return charsets.decode_iso_2022_jp(data)
        declared = charsets.codec(charset or "")
        is_utf8_likely = not data.isascii() and not (declared or "").startswith("utf")
        for encoding in ("utf-8" if is_utf8_likely else None, declared, "utf-8"):
            try:
                if encoding:
                    return data.decode(encoding)
            except UnicodeError:
                continue
        # A few bad bytes, as where a mail server has broken a long line, do not make the declared charset wrong.
        text = data.decode(declared or "utf-8", "replace")
        if text.count("\ufffd") * 10 < len(text) - len(text.encode("ascii", "ignore")):
            return text
        self.guessed_encoding = charsets.codec(chardet.detect(data[:100_000])["encoding"] or "") or "cp1252"
        return data.decode(self.guessed_encoding, "replace")


def encrypted_error() -> Permanent:
    detail = "it is encrypted, or wrapped in a signature; open it in a mail program, and save it without that"
    return Permanent("unsupported_type", detail)
