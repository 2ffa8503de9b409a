"""The demo's results on one page."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from backroom.local.demo.tour import Stop


def write(stops: Sequence[Stop], out: Path) -> Path:
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True).from_string(source).render({stop.name: stop for stop in stops})
    (out / "index.html").write_text(page, "utf-8")
    return out / "index.html"
