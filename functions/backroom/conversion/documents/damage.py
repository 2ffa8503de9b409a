"""Telling a damaged file from a fault of ours."""

import errno
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree


class Damaged(Exception):
    """The file is damaged or cut off."""


_FROM_PARSERS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, etree.XMLSyntaxError, struct.error, EOFError)
# Parsers also trip over an impossible number or name in a file.
_FROM_BAD_VALUES = (ValueError, LookupError, OverflowError, NotImplementedError)


@contextmanager
def parsing(*others: type[Exception]) -> Iterator[None]:
    """Around code that reads a user's file, and no other: its errors become `Damaged`. `others` are its library's."""
    try:
        yield
    except (*_FROM_PARSERS, *_FROM_BAD_VALUES, *others) as error:
        raise Damaged from error
    except OSError as error:
        # olefile raises these without a number, and a seek to a bad place is EINVAL. A full disk is ours.
        if error.errno in (None, errno.EINVAL):
            raise Damaged from error
        raise
