"""The interface of a slot kind. To add a kind, subclass `SlotKind` in `kinds/`, and list it in `registry.KINDS`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from backroom.backbone.errors import FieldError, Permanent
from backroom.composition.models.order import Instance
from backroom.composition.scene.nodes import Element
from backroom.composition.slots.artwork import Artwork

InstanceField = Literal["uploads", "texts", "choices"]


@dataclass(frozen=True)
class Values:
    """What a customer gave for one picture."""

    instance: Instance
    variables: Mapping[str, str]
    instance_path: str = ""  # the instance's JSON path in the request

    def path(self, field: InstanceField, key: str) -> str:
        return f"{self.instance_path}.{field}.{key}".removeprefix(".")

    def variable_path(self, name: str) -> str:
        owner = self.instance_path if name in self.instance.variables else ""
        return f"{owner}.variables.{name}".removeprefix(".")


class SlotKind(ABC):
    name: ClassVar[str]  # such as "photo". The API shows it as a slot's `takes`
    field: ClassVar[InstanceField]  # where an instance gives the value: `uploads` for a file, `texts` for a string

    @abstractmethod
    def matches(self, element: Element) -> bool:
        """Whether the element is of this kind. The methods below get every such element, with or without a key."""

    @abstractmethod
    def fill(self, element: Element, values: Values, artwork: Artwork) -> None:
        """Put the customer's value, if there is one, into the element's node."""

    @abstractmethod
    def remove_sample(self, element: Element, artwork: Artwork) -> None:
        """Remove the sample content that every order replaces, so that the rest of the template can be checked."""

    def sample(self, element: Element) -> str | None:
        """What the template has in the element. By default it is its picture's URL, unless that is inline."""
        url: str = next(element.pictures(), {}).get("url", "")
        return url if url and not url.startswith("data:") else None

    def is_required(self, element: Element) -> bool:
        return element.is_required

    def is_given(self, key: str, values: Values) -> bool:
        """Whether the order has a value for this key."""
        return key in getattr(values.instance, self.field)

    def has_content(self, element: Element, values: Values) -> bool:
        """Whether the customer gave this element something that should be visible on the print."""
        return self.is_given(element.key or "", values)

    def is_empty(self, element: Element, values: Values) -> bool:
        """Whether the order leaves this element empty, so that it vanishes if it has `data.hideIfEmpty`."""
        return not self.has_content(element, values)

    def check(self, element: Element, values: Values) -> Iterable[Permanent]:
        """The errors for which a new order is refused. In an order that is already stored, they become findings."""
        return ()

    def variables(self, element: Element) -> Iterable[str]:
        """The names of the variables that every order must give for this element."""
        return ()


def missing_value(path: str, problem: str, advice: str) -> Permanent:
    """A `missing_value` error. Only its overall detail has `advice`, which names fields of the API or the template.

    The field's own error has just `problem`, since a screen may show it to someone who does not know those fields.
    """
    return Permanent("missing_value", f"{problem}; {advice}", errors=[FieldError(path, "missing_value", problem)])
