"""`backroom convert`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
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
    reports = []
    with target.connect("conversion") as client:

        def attempt(source: Path, result: Path) -> dict[str, Any]:
            try:
                pages = convert_one(client, source, result, password)["pages"]
            except Refused as refusal:
                return {
                    "file": str(source),
                    "status": "failed",
                    "error": {"code": refusal.code, "detail": refusal.detail},
                }
            return {"file": str(source), "status": "completed", "result": str(result), "pages": pages}

        pool = ThreadPoolExecutor(4)
        try:
            finished = pool.map(attempt, sources, result_paths(sources, out, to))
            for report in track(finished, "Converting", len(sources), console=progress, transient=True):
                reports.append(report)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if json:
        print_json(reports)
    for report in reports:
        if error := report.get("error"):
            progress.print(f"{report['file']}: {error['detail']} ({error['code']})", style="red")
        elif not json:
            print(report["result"])
    if any("error" in report for report in reports):
        raise typer.Exit(1)


def convert_one(client: Client, source: Path, target: Path, password: str | None = None) -> dict[str, Any]:
    accepted = client.post("/v1/conversions", {"source": client.upload(source), "password": password})
    result: dict[str, Any] = client.finish("/v1/jobs", accepted)["result"]
    client.download(result["files"][0]["url"], target)
    return result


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
