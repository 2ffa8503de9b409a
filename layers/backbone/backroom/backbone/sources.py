"""A source is where an input comes from: a file's id, or an http(s) URL."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from botocore.exceptions import ClientError

from backroom.backbone import files, objects, outbound
from backroom.backbone.errors import Permanent, Problem
from backroom.backbone.keys import Key
from backroom.backbone.models import is_url


def check(sources: Iterable[str], key: Key) -> None:
    """Refuse a request that names a file which is not there, or not this key's to read."""
    for file_id in file_ids(sources):
        try:
            files.require_arrival(files.get(file_id, key))
        except Problem as problem:
            if problem.status == 403:
                raise
            code = "unknown_source" if problem.status == 404 else problem.code
            raise Problem(422, code, problem.detail) from problem


def file_ids(sources: Iterable[str]) -> list[str]:
    return sorted({source for source in sources if source.startswith("file_")})


def fetch(source: str, target: Path) -> str:
    """Write the source's bytes to `target`, and return its name."""
    if is_url(source):
        outbound.download(source, target)
        name = PurePosixPath(unquote(urlsplit(source).path)).name
        return "".join(filter(str.isprintable, name))[-255:] or "download"
    gone = Permanent("source_unavailable", f"the file {source} has been deleted; upload it again")
    file = files.find([source]).get(source)
    if file is None:
        raise gone
    try:
        objects.download(file.object_key, target)
    except ClientError as error:
        if objects.is_missing(error):
            raise gone from error
        raise
    return file.name
