"""What a file is, told from its content, and whether it can be opened at all."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msoffcrypto
import olefile
from msoffcrypto.exceptions import InvalidKeyError

from backroom.backbone import limits
from backroom.backbone.errors import Permanent

Family = Literal["word", "sheet", "slides"]


@dataclass(frozen=True)
class Format:
    suffix: str
    family: Family


@dataclass(frozen=True)
class Document:
    path: Path
    name: str
    format: Format
    password: str | None = None  # of the formats that only an engine can decrypt


_ZIP_FOLDERS = {"word/": Format("docx", "word"), "xl/": Format("xlsx", "sheet"), "ppt/": Format("pptx", "slides")}
_OPEN_DOCUMENTS = {
    b"application/vnd.oasis.opendocument.text": Format("odt", "word"),
    b"application/vnd.oasis.opendocument.spreadsheet": Format("ods", "sheet"),
    b"application/vnd.oasis.opendocument.presentation": Format("odp", "slides"),
}
_OLE_STREAMS = {
    "WordDocument": Format("doc", "word"),
    "Workbook": Format("xls", "sheet"),
    "Book": Format("xls", "sheet"),
    "PowerPoint Document": Format("ppt", "slides"),
}
_RTF = Format("rtf", "word")


def examine(path: Path, name: str, password: str | None) -> Document:
    """The document, decrypted where that can be done here, under the suffix that its content calls for."""
    try:
        if _is_locked_office_file(path):
            path, password = _decrypt(path, name, password), None
        found, locked = _identify(path, name)
    except Permanent:
        raise
    except Exception as error:  # the parsers of damaged files raise whatever they run into
        raise Permanent("unreadable", f'"{name}" is damaged or cut off; save or upload it again') from error
    if locked and not password:
        raise _password_required(name)
    return Document(path.rename(path.with_name(f"document.{found.suffix}")), name, found, password if locked else None)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _identify(path: Path, name: str) -> tuple[Format, bool]:
    """The format, and whether the file is still encrypted."""
    head = _head(path)
    if not head:
        raise Permanent("unreadable", f'"{name}" is empty; upload it again')
    found, locked = None, False
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rt"):
        found = _RTF
    elif head.startswith(b"PK"):
        found, locked = _identify_zip(path, name)
    elif head.startswith(olefile.MAGIC):
        with olefile.OleFileIO(path) as ole:
            stream = next((stream for stream in _OLE_STREAMS if ole.exists(stream)), None)
            if stream and len(ole.openstream(stream).read()) < ole.get_size(stream):
                raise EOFError
            found = _OLE_STREAMS[stream] if stream else None
    if found is None:
        detail = f'"{name}" is not a Word, Excel, PowerPoint, OpenDocument or RTF file, whatever its name says'
        raise Permanent("unsupported_type", detail)
    return found, locked


def _identify_zip(path: Path, name: str) -> tuple[Format | None, bool]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
            raise Permanent("too_large", f'"{name}" unpacks to more than {limits.UNPACKED_BYTES // limits.MB} MB')
        # LibreOffice would draw what it can of a damaged archive, and call that a success.
        if archive.testzip():
            raise zipfile.BadZipFile
        members = archive.namelist()
        if "mimetype" in members and "META-INF/manifest.xml" in members:
            found = _OPEN_DOCUMENTS.get(archive.read("mimetype").strip().removesuffix(b"-template"))
            return found, b"encryption-data" in archive.read("META-INF/manifest.xml")
    for folder, found in _ZIP_FOLDERS.items():
        if "[Content_Types].xml" in members and any(member.startswith(folder) for member in members):
            return found, False
    return None, False


def _is_locked_office_file(path: Path) -> bool:
    if not _head(path).startswith(olefile.MAGIC):
        return False
    with path.open("rb") as file:
        try:
            return bool(msoffcrypto.OfficeFile(file).is_encrypted())
        except Exception:  # a format that msoffcrypto does not know, such as Excel 95, may well be plain
            return False


def _decrypt(path: Path, name: str, password: str | None) -> Path:
    plain = path.with_name("decrypted")
    with path.open("rb") as source, plain.open("wb") as target:
        locked = msoffcrypto.OfficeFile(source)
        try:
            # Excel encrypts a merely write-protected workbook under this password, and opens it unasked.
            locked.load_key(password=password or "VelvetSweatshop")
            locked.decrypt(target)
        except InvalidKeyError:
            raise password_wrong(name) if password else _password_required(name) from None
    return plain


def _password_required(name: str) -> Permanent:
    return Permanent("password_required", f'"{name}" is protected; send a new conversion with its `password`')


def password_wrong(name: str) -> Permanent:
    return Permanent("password_wrong", f'the password does not open "{name}"')
