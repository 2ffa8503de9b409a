"""What the readers of shops' files have in common."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from backroom.pricing.feeds.parsing.headers.columns import Columns, Headings
from backroom.pricing.feeds.parsing.tables import Cell
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import ShopFormat, SkipReason

# Columns that no shop exports, and that a user may add to the file.
_ADDED = ("currency", "shop", "marketplace")


class ShopFile:
    """One file. A subclass says which headings it has, and what its rows mean beyond their cells."""

    name: ClassVar[ShopFormat]
    # The headings of the columns that hold a field, written as the aliases in columns.py are.
    fields: ClassVar[dict[str, str]]
    # The headings of the columns that only the subclass reads.
    extras: ClassVar[dict[str, str]] = {}

    def __init__(self, headings: Headings, body: Callable[[], Iterable[list[Cell]]]) -> None:
        self._body = body
        self.columns = self._columns(headings) | headings.mapped
        found = {name: headings.find(aliases) for name, aliases in self.extras.items()} | self.columns
        self.indexes = {name: indexes[0] for name, indexes in found.items() if indexes}

    @classmethod
    def fits(cls, headings: Headings) -> bool:
        raise NotImplementedError

    def completed(self, cells: list[Cell]) -> list[Cell]:
        """The row with the cells that it inherits from its product's row. It then also makes sense by itself."""
        return cells

    def skip_reason(self, cells: list[Cell]) -> SkipReason | None:
        """Why the row is no SKU that can be bought, if so. Raises `ValueError` if that cannot be told."""
        return None

    def finish(self, patch: Fields, cells: list[Cell]) -> None:
        """Add to the patch what does not stand in a column of its own."""

    def _columns(self, headings: Headings) -> Columns:
        aliases = {field: field for field in _ADDED} | self.fields
        return {field: indexes for field, names in aliases.items() if (indexes := headings.find(names))}

    def _text(self, cells: list[Cell], column: str) -> str:
        index = self.indexes.get(column, len(cells))
        return str(cells[index]).strip() if index < len(cells) else ""

    def _with(self, cells: list[Cell], values: dict[str, str]) -> list[Cell]:
        """A copy of the row with other values in these columns."""
        copy = type(cells)(cells)
        for column, value in values.items():
            if value and (index := self.indexes.get(column)) is not None:
                copy += [""] * (index + 1 - len(copy))
                copy[index] = value
        return copy
