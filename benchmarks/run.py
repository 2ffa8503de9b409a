"""Every pipeline beside its peer, as one table: `python benchmarks/run.py [PART ...]`."""

import importlib
import sys
import tempfile
from pathlib import Path

from backroom.backbone.monitoring.logs import logger
from backroom.local.terminal import print_table
from measuring import FIGURES, Row, figure, import_seconds, note

# A module called `captcha` would hide the peer of that name.
MODULES = {
    "composition": "composition",
    "orders": "orders",
    "conversion": "conversion",
    "invoice": "invoice",
    "captcha": "challenges",
    "captcha-abuse": "captcha_abuse",
    "pricing": "pricing",
    "pricing-extremes": "pricing_extremes",
    "carts": "carts",
    "backbone": "backbone",
    "endurance": "endurance",
}
COLUMNS = ("work", "peer", "CPU ms", "the peer's", "peer ÷ backroom", "MB", "cold start s", "10 × the size")
API_FUNCTIONS = ("operations.handlers.api", "captcha.handlers.captcha_gate", "pricing.handlers.price_reader")


def cells(row: Row) -> list[str]:
    figures = (row.ours, row.theirs, row.theirs / row.ours, row.megabytes, row.cold_start, row.growth)
    return [row.work, row.peer, *("" if n is None else f"{n:,.{(n < 100) + (n < 10)}f}" for n in figures)]


def main(parts: list[str]) -> None:
    starts = (f"{name} {import_seconds(f'backroom.{name}'):.2f} s" for name in API_FUNCTIONS)
    figure("starting an API function", ", ".join(starts))
    rows = []
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            for row in importlib.import_module(MODULES[part]).rows(Path(folder)):
                note(" | ".join(cells(row)))
                rows.append(row)
    print_table(COLUMNS, map(cells, rows))
    print_table(("figure", "value"), FIGURES)


if __name__ == "__main__":
    logger.setLevel("WARNING")
    main(sys.argv[1:] or list(MODULES))
