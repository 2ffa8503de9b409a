"""The owner's own backgrounds and recorded voices."""

from collections.abc import Mapping

from backroom.backbone import workers
from backroom.backbone.errors import Problem
from backroom.backbone.files import sources, stored_files
from backroom.backbone.http.keys import Key
from backroom.backbone.stores import database as db
from backroom.captcha.stock import inventory
from backroom.captcha.store import sites

BACKGROUNDS = "backgrounds"


def get(name: str) -> dict[str, str]:
    """`name` is BACKGROUNDS or a language. Each file's id, by its number or digit."""
    return sites.material(name) or {}


def replace(name: str, given: Mapping[str, str], key: Key) -> None:
    if not all(source.startswith("file_") for source in given.values()):
        raise Problem(422, "invalid_request", "upload each file, and give its id")
    if name != BACKGROUNDS and given and (lacking := [digit for digit in "0123456789" if digit not in given]):
        raise Problem(422, "missing_clip", f"the pack has no clip {name}-{lacking[0]}")
    if name != BACKGROUNDS and len(set(given.values())) < len(given):
        raise Problem(422, "invalid_request", "clips: two digits have the same file")
    sources.check(set(given.values()) - set(get(name).values()), key)
    if given and (error := workers.ask_worker("captcha", {"check": name, "files": given}).get("error")):
        raise Problem(422, error["code"], error["detail"])
    with db.transaction():
        sites.keep_material(name, dict(given))
        stored_files.hold(f"the captcha's {name}", given.values())
        sites.renew()
    inventory.adjust()
