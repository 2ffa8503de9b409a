"""The options `replace` and `within`: whose records a file holds, and how many of them it may delete."""

from backroom.backbone.errors import FieldError, Permanent
from backroom.pricing.changes.draft import PatchResult
from backroom.pricing.feeds.options import FileOptions, Within, invalid_option
from backroom.pricing.rules.inputs.faults import Fault
from backroom.pricing.rules.inputs.records import LISTS, Fields
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import imports


def with_defaults(options: FileOptions, list_name: str) -> FileOptions:
    """The options with `within` among the defaults, so that a file need not repeat its shop in each row."""
    fields, within = LISTS[list_name].model_fields, options.within.given if options.within else {}
    if "sku" not in fields and (absent := within.keys() - fields.keys()):
        problem = f"{list_name} belong to no {min(absent)}"
        raise invalid_option("within", f"{problem}, which `within` names", problem)
    own = {field: value for field, value in within.items() if field in fields}
    return options.model_copy(update={"defaults": own | options.defaults})


class Replacement:
    def __init__(self, list_name: str, options: FileOptions) -> None:
        self._list_name, self._options = list_name, options
        fields = Within.model_fields.keys() & LISTS[list_name].model_fields.keys()
        self._required = {
            field: value for field, value in (options.within or Within()).given.items() if field in fields
        }
        # For the shop and the marketplace, up to two of the values that the rows have.
        self._named: dict[str, set[str | None]] = {field: set() for field in fields if options.replace}

    @property
    def within(self) -> dict[str, str]:
        """The option if it is given. Otherwise one shop's file must not delete the other shops' records."""
        if self._options.within:
            return self._options.within.given
        return {field: one for field, named in self._named.items() if len(named) == 1 and (one := next(iter(named)))}

    def note(self, patch: Fields) -> None:
        """Remember whose this good row is."""
        for field, named in self._named.items():
            if len(named) < 2:
                named.add(patch.get(field))

    def fault(self, result: PatchResult) -> Fault | None:
        """A fault if the row is not `within`, or would take over the record of another shop or marketplace."""
        for field, value in self._required.items():
            if result.after.record.get(field) != value:
                return Fault(field, f'is not "{value}", to which this import is kept')
            if not result.before.deleted and (other := result.before.record.get(field, value)) != value:
                return Fault(None, f'has the id of a record of the {field} "{other}"; give it another')
        return None

    def collect_absent(self, change_position: int, settings: PricingSettings) -> int:
        """Collect the records that the file lacks, and return their number. Raises if they are too many."""
        list_name, within, max_percent = self._list_name, self.within, self._options.max_delete_percent
        absent = imports.collect_absent(list_name, change_position, within)
        stored = imports.count_replaceable(list_name, within)
        if max_percent is None:
            max_percent = settings.max_delete_percent
        if absent * 100 > max_percent * stored:
            whose = "".join(f' of the {field} "{value}"' for field, value in sorted(within.items(), reverse=True))
            lacks = f"the file lacks {absent:,} of the {stored:,} {list_name}{whose}"
            problem = f"{lacks}, and at most {max_percent:g}% may be deleted"
            raise Permanent(
                "too_many_deletions",
                f"{problem}; if it is whole, raise `max_delete_percent`. Nothing was applied",
                errors=[FieldError("max_delete_percent", "invalid_value", f"{problem}; if it is whole, allow more")],
            )
        return absent
