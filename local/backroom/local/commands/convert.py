"""`backroom convert`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.progress import track

from backroom.local.client import Client, Refused
from backroom.local.commands.options import Json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, progress


@with_target
def convert(
    target: Target,
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="Word, Excel or PowerPoint files")],
    to: Annotated[Literal["pdf"], typer.Option(help="The result's format")] = "pdf",
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the results")] = Path(),
    password: Annotated[str | None, typer.Option(help="For the files that are protected")] = None,
    json: Json = False,
) -> None:
    """Convert office documents to PDF. Each becomes `OUT/<stem>.pdf`."""
    sources = list({file.resolve(): file for file in files}.values())
    out.mkdir(parents=True, exist_ok=True)
    reports: dict[Path, dict[str, Any]] = {source: {"file": str(source), "status": "completed"} for source in sources}
    with target.connect("conversion") as client:
        jobs = {}
        for source in track(sources, "Sending", console=progress, transient=True):
            with _noting_failure(reports[source]):
                jobs[source] = submit(client, source, password)
        results = dict(zip(sources, result_paths(sources, out, to), strict=True))
        for source in track(jobs, "Converting", console=progress, transient=True):
            with _noting_failure(reports[source]):
                reports[source] |= {
                    "pages": collect(client, jobs[source], results[source]),
                    "result": str(results[source]),
                }
    if json:
        print_json(list(reports.values()))
    for report in reports.values():
        if error := report.get("error"):
            progress.print(f"{report['file']}: {error['detail']} ({error['code']})", style="red")
        elif not json:
            print(report["result"])
    if any("error" in report for report in reports.values()):
        raise typer.Exit(1)


def submit(client: Client, source: Path, password: str | None = None) -> Any:
    return client.post("/v1/conversions", {"source": client.upload(source), "password": password})


def collect(client: Client, accepted: dict[str, Any], target: Path) -> int:
    """Write the PDF, and return its number of pages."""
    result = client.finish("/v1/jobs", accepted)["result"]
    client.download(result["files"][0]["url"], target)
    return int(result["pages"])


@contextmanager
def _noting_failure(report: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        report.update(status="failed", error={"code": refusal.code, "detail": refusal.detail})


def result_paths(sources: Sequence[Path], folder: Path, suffix: str) -> list[Path]:
    """No result goes over another, or over an input. Letter case is no difference on most laptops."""
    taken = {str(source.resolve()).casefold() for source in sources}
    reserved = {f"{source.stem}.{suffix}".casefold() for source in sources}
    paths = []
    for source in sources:
        path, copy = folder / f"{source.stem}.{suffix}", 1
        while str(path.resolve()).casefold() in taken or (copy > 1 and path.name.casefold() in reserved):
            copy += 1
            path = folder / f"{source.stem}-{copy}.{suffix}"
        taken.add(str(path.resolve()).casefold())
        paths.append(path)
    return paths
