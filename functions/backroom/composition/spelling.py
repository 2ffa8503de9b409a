"""A misspelt property would be skipped, and its default printed. Any other strange one may be an editor's."""

from backroom.backbone.errors import Permanent
from backroom.composition.engines.native.subset import PROPERTIES
from backroom.composition.scene import Element

_IN_DATA = ("elementKey", "faceSafe", "optional", "minFontSize")


def _letters(name: str) -> str:
    return "".join(sorted(filter(str.isalnum, name.lower())))


def check(elements: list[Element]) -> None:
    """Letter case, underscores and swapped letters."""
    known = {name for names in PROPERTIES.values() for name in names}
    by_letters = [{_letters(name): name for name in names} for names in (known, _IN_DATA)]
    for element in elements:
        for given, meant in zip((element.node, element.data), by_letters, strict=True):
            if wrong := [name for name in given if meant.get(_letters(name), name) != name]:
                detail = f"a {element.node['tag']} has no `{wrong[0]}`; write `{meant[_letters(wrong[0])]}`"
                raise Permanent("invalid_scene", detail)
