"""Replacing the built-in backgrounds, or a language's voice, with uploaded files."""

import string
from collections.abc import Sequence

from backroom.backbone.errors import FieldError, Problem, invalid_field, located
from backroom.backbone.files import sources, stored_files
from backroom.backbone.http.keys import Key
from backroom.backbone.stores import database as db
from backroom.captcha.stock import inventory
from backroom.captcha.stock.producer_calls import CHECK_MEDIA, MediaSet
from backroom.captcha.store import media_sets, schedule
from backroom.captcha.store.media_sets import BACKGROUNDS, FileIds


def replace_backgrounds(pictures: Sequence[str], key: Key) -> None:
    files = {str(position): picture for position, picture in enumerate(pictures)}
    _require_file_ids(BACKGROUNDS, files)
    _replace(BACKGROUNDS, files, key)


def replace_voice(lang: str, clips: FileIds, key: Key) -> None:
    _require_file_ids(lang, clips)
    if clips and (missing := [digit for digit in string.digits if digit not in clips]):
        errors = [FieldError(field_path(lang, digit), "missing_clip", "this digit needs a clip") for digit in missing]
        raise Problem(422, "missing_clip", f"the pack has no clip {lang}-{missing[0]}", errors=errors)
    if len(set(clips.values())) < len(clips):
        raise invalid_field("clips", "two digits have the same file")
    _replace(lang, clips, key)


def field_path(set_name: str, entry: str) -> str:
    """The request field that names one background or clip, such as `pictures[2]` or `clips.7`. For error messages."""
    return f"pictures[{entry}]" if set_name == BACKGROUNDS else f"clips.{entry}"


def _require_file_ids(set_name: str, files: FileIds) -> None:
    errors = [
        FieldError(field_path(set_name, entry), "invalid_value", "must be an uploaded file")
        for entry, source in files.items()
        if not source.startswith("file_")
    ]
    if errors:
        raise Problem(422, "invalid_request", "upload each file, and give its id", errors=errors)


def _replace(set_name: str, files: FileIds, key: Key) -> None:
    # Files that are already in use may stay, even if another API key uploaded them.
    in_use = set(media_sets.get(set_name).values())
    for entry, file_id in files.items():
        if file_id not in in_use:
            with located(field_path(set_name, entry), label=""):
                sources.check([file_id], key)
    if files:
        CHECK_MEDIA.call(MediaSet(name=set_name, files=files))
    with db.transaction():
        media_sets.save(set_name, files)
        stored_files.hold(f"the captcha's {set_name}", files.values())
        schedule.start_renewal()
    inventory.adjust()
