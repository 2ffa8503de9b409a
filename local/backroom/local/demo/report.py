"""Writes the demo's results, by pipeline, as one HTML page."""

from collections.abc import Mapping
from pathlib import Path

import jinja2

from backroom.local.demo.tour import StepResult


def write(results: Mapping[str, StepResult], out: Path) -> Path:
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True).from_string(source).render(results)
    (out / "index.html").write_text(page, "utf-8")
    return out / "index.html"
