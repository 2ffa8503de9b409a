"""The slot kind `text`: a Text that a customer's words replace, or that has {{variables}} in it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from backroom.backbone.errors import Permanent
from backroom.composition.scene.nodes import Element
from backroom.composition.slots.artwork import Artwork, FilledText
from backroom.composition.slots.kind import SlotKind, Values, missing_value

_VARIABLE = re.compile(r"\{\{\s*([^{}\s][^{}]{0,99}?)\s*\}\}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
# Characters that print nothing, although Unicode classes them as letters, marks or symbols: fillers, variation
# selectors and the blank Braille cell.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U0001d159\U000e0000-\U000e0fff]"
)


class TextSlot(SlotKind):
    name = "text"
    field = "texts"

    def matches(self, element: Element) -> bool:
        return bool(element.node["tag"] == "Text")

    def fill(self, element: Element, values: Values, artwork: Artwork) -> None:
        sample, replacement = element.text, _replacement(element, values)
        text = _expand(sample, values) if replacement is None else replacement.strip("\r\n")
        if replacement is not None or text != sample:
            artwork.filled_texts[id(element.node)] = FilledText(sample, _value_path(element, values))
        element.node["text"] = text

    def remove_sample(self, element: Element, artwork: Artwork) -> None:
        element.node["text"] = "" if element.is_required else _VARIABLE.sub("", element.text)

    def is_given(self, key: str, values: Values) -> bool:
        return key in values.instance.texts or key in values.variables

    def has_content(self, element: Element, values: Values) -> bool:
        return not _is_blank(_replacement(element, values) or "")

    def check(self, element: Element, values: Values) -> Iterator[Permanent]:
        """A required text and a variable must not be blank, unless the element is optional."""
        replacement = _replacement(element, values)
        if replacement is None:
            for name in _VARIABLE.findall(element.text):
                if name not in values.variables:
                    yield _missing_variable(name)
                elif not element.is_optional and _is_blank(values.variables[name]):
                    advice = "give it a value, or set `data.optional` on its Text"
                    yield missing_value(f"variables.{name}", f"the variable {{{{{name}}}}} is blank", advice)
        elif element.is_required and _is_blank(replacement):
            detail = f'the text "{element.key}" is required, but is blank'
            yield Permanent("missing_value", detail, path=_value_path(element, values))

    def variables(self, element: Element) -> Iterable[str]:
        return () if element.is_required else _VARIABLE.findall(element.text)


def _replacement(element: Element, values: Values) -> str | None:
    """The customer's text that replaces this element's whole text, or None if there is none."""
    if element.key in values.instance.texts:
        return values.instance.texts[element.key]
    names = _VARIABLE.findall(element.text)
    # A variable named like the element's key replaces the whole text, but not if the text uses that variable: "Dear
    # {{name}}!" keeps its wording, even if its id is "name" too.
    if element.key and element.key not in names and (element.is_required or not names):
        return values.variables.get(element.key)
    return None


def _value_path(element: Element, values: Values) -> str:
    """The JSON path of this element's value in the request. For a text with several variables, the first one's."""
    if element.key in values.instance.texts:
        return values.path("texts", element.key)
    is_replaced = _replacement(element, values) is not None
    return f"variables.{element.key if is_replaced else _VARIABLE.findall(element.text)[0]}"


def _expand(text: str, values: Values) -> str:
    """Replace each {{variable}} once, so that braces in a value stay as they are."""

    def value_of(match: re.Match[str]) -> str:
        if match[1] not in values.variables:
            raise _missing_variable(match[1])
        value = values.variables[match[1]].strip("\r\n")
        # Unicode's bidi isolates keep an Arabic name from reordering the English sentence around it.
        return f"\u2068{value}\u2069" if match[0] != text and _RIGHT_TO_LEFT.search(text + value) else value

    return _VARIABLE.sub(value_of, text)


def _missing_variable(name: str) -> Permanent:
    return missing_value(f"variables.{name}", f"the template prints {{{{{name}}}}}", "give it in `variables`")


def _is_blank(text: str) -> bool:
    return all(each.isspace() or unicodedata.category(each) in ("Cc", "Cf") for each in _INVISIBLE.sub("", text))
