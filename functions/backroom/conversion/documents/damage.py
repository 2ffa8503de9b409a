"""Turns the errors of parsing a user's file into `Damaged`, so that they are not taken for bugs of ours."""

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
    """Turn a parser's errors, and `others`, into `Damaged`. Wrap only code that reads a user's file."""
    try:
        yield
    except (*_FROM_PARSERS, *_FROM_BAD_VALUES, *others) as error:
        raise Damaged from error
    except OSError as error:
        # olefile raises OSError without an errno, and a bad seek gives EINVAL. Others, such as a full disk, are ours.
        if error.errno in (None, errno.EINVAL):
            raise Damaged from error
        raise
