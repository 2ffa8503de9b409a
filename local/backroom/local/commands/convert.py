"""`backroom convert`: converts documents, or folders of them, and downloads the results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypedDict, cast

import typer

from backroom.backbone.models import Error
from backroom.conversion.rules.formats import SUFFIXES
from backroom.local.client import Client, Refused
from backroom.local.commands.options import Json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, progress, run_in_parallel

_AT_ONCE = 4


class Converted(TypedDict):
    """The files that were written, and the rest of the job's result."""

    results: list[str]
    pages: int
    page_numbers: list[int]
    engine: str
    degraded: bool
    cached: bool
    warnings: list[dict[str, str]]
    fonts: list[dict[str, str | bool]]


class Report(NamedTuple):
    """What became of one document."""

    file: Path
    converted: Converted | None = None
    error: Error | None = None

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"file": str(self.file), "status": "failed", "error": self.error.model_dump()}
        return {"file": str(self.file), "status": "completed", **(self.converted or {})}


@with_target
def convert(
    target: Target,
    files: Annotated[list[Path], typer.Argument(exists=True, help="Documents, or folders of them")],
    to: Annotated[
        Literal["pdf", "png", "jpeg", "jpg", "webp", "text"], typer.Option(help="The result's format")
    ] = "pdf",
    out: Annotated[Path, typer.Option(help="The folder for the results, or one document's .pdf or .txt")] = Path(),
    pages: Annotated[str | None, typer.Option(help='Such as "1-3,7"')] = None,
    width: Annotated[int | None, typer.Option(help="Of a picture, in pixels", show_default="150 dpi")] = None,
    pdfa: Annotated[Literal["1b", "2b", "3b"] | None, typer.Option(help="Write PDF/A")] = None,
    watermark: Annotated[str | None, typer.Option(help="Text across each page")] = None,
    password: Annotated[str | None, typer.Option(help="For the files that are protected")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of text, CSV and HTML files, such as windows-1252", show_default="detected")
    ] = None,
    engine: Annotated[str | None, typer.Option(help="Use this engine and no other")] = None,
    cache: Annotated[bool, typer.Option(help="Reuse an earlier result")] = True,
    json: Json = False,
) -> None:
    """Convert documents. Each becomes `OUT/<stem>.pdf`, `.txt`, or `<stem>-p1.png` and so on."""
    to = "jpeg" if to == "jpg" else to
    options: dict[str, object] = {"to": to, "pages": pages, "width": width, "pdfa": pdfa, "watermark": watermark}
    options |= {"password": password, "encoding": encoding, "engine": engine, "cache": cache}
    # In a folder, skip the files that already have the target format, unless they are to be edited.
    suffixes = SUFFIXES - {"" if pages or watermark else "txt" if to == "text" else to}
    found = list({path.resolve(): (path, folder) for path, folder in _documents(files, out, suffixes)}.values())
    beside = [path for root in files if root.is_dir() for path in _files_in(root, out)]
    sources = [path for path, _ in found]
    results = result_paths(sources, [folder for _, folder in found], {"text": "txt", "jpeg": "jpg"}.get(to, to), beside)
    if out.suffix.lower() in (".pdf", ".txt") and not out.is_dir():
        if [out.suffix] != [each.suffix for each in results] or out.resolve() == sources[0].resolve():
            raise typer.BadParameter(
                "a file must be one document's, fit --to, and not be the input", param_hint="--out"
            )
        results, out = [out], out.parent
    out.mkdir(parents=True, exist_ok=True)
    with target.connect("conversion") as client:
        reports = run_in_parallel(
            "Converting", lambda at: _report(client, sources[at], results[at], options), len(sources), _AT_ONCE
        )
    if json:
        print_json([report.as_json() for report in reports])
    else:
        for path in (path for report in reports if report.converted for path in report.converted["results"]):
            print(path)
    _summarise(reports)


def _files_in(root: Path, out: Path) -> list[Path]:
    """All files below `root`, except hidden ones, Office's lock files and macOS's `__MACOSX` folders.

    If `out` is a subfolder of `root`, its files are left out too, as they are earlier results. If `root` is `out` or
    lies inside it, that rule would leave out everything, so it does not apply.
    """
    results = out.resolve() if not root.resolve().is_relative_to(out.resolve()) else None
    return [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(root).parts)
        and not (results and path.resolve().is_relative_to(results))
    ]


def _documents(given: Sequence[Path], out: Path, suffixes: set[str]) -> Iterator[tuple[Path, Path]]:
    """Each document, with the folder for its result. Subfolders are mirrored under `out`."""
    for root in given:
        if not root.is_dir():
            yield root, out
            continue
        seen = [path.relative_to(root) for path in _files_in(root, out)]
        taken = [path for path in seen if path.suffix[1:].lower() in suffixes]
        if not taken:
            raise Failed(f"{root} holds no document to convert")
        if len(taken) < len(seen):
            left = ", ".join(sorted({path.suffix or path.name for path in set(seen) - set(taken)})[:8])
            progress.print(f"{root}: passed over {len(seen) - len(taken)} of {len(seen)} files ({left})", style="dim")
        yield from ((root / path, out / path.parent) for path in taken)


def _report(client: Client, source: Path, target: Path, options: dict[str, object]) -> Report:
    try:
        return Report(source, convert_one(client, source, target, **options))
    except Refused as refusal:
        if refusal.status in (401, 403):
            raise
        # Report an error in a request field under the command-line option of the same name.
        about_options = [f"--{error.path}: {error.detail}" for error in refusal.errors if error.path in options]
        detail = "; ".join(about_options) or refusal.detail
        if refusal.status == 422 and refusal.code != "too_large":
            raise typer.BadParameter(detail) from refusal
        return Report(source, error=Error(code=refusal.code, detail=detail))
    except OSError as fault:
        return Report(source, error=Error(code="file_error", detail=str(fault)))


def convert_one(client: Client, source: Path, target: Path, **options: object) -> Converted:
    accepted = client.post("/v1/conversions", {"source": client.upload(source), **options})
    result = client.finish("/v1/jobs", accepted)["result"]
    paths = [target]
    if target.suffix not in (".pdf", ".txt"):
        paths = [target.with_name(f"{target.stem}-p{file['name'].rpartition('-p')[2]}") for file in result["files"]]
    for file, path in zip(result.pop("files"), paths, strict=True):
        client.download(file["url"], path)
    return cast(Converted, {"results": list(map(str, paths)), **result})


def _summarise(reports: Sequence[Report]) -> None:
    for report in reports:
        for warning in report.converted["warnings"] if report.converted else ():
            progress.print(f"{report.file}: {warning['detail']}", style="yellow")
    failed = [(report.file, report.error) for report in reports if report.error]
    if len(reports) > 1:
        progress.print(f"{len(reports) - len(failed)} converted, {len(failed)} failed", style="bold")
    for file, error in failed:
        progress.print(f"{file}: {error.detail} ({error.code})", style="red")
    if failed:
        raise typer.Exit(1)


def result_paths(sources: Sequence[Path], folders: Sequence[Path], suffix: str, beside: Sequence[Path]) -> list[Path]:
    """A path for each result that overwrites no other result, no source, and no file in `beside`.

    Letter case is ignored, as most laptops' file systems ignore it.
    """
    taken = {str(source.resolve()).casefold() for source in (*sources, *beside)}
    reserved = {f"{source.stem}.{suffix}".casefold() for source in sources}
    paths = []
    for source, folder in zip(sources, folders, strict=True):
        path, copy = folder / f"{source.stem}.{suffix}", 1
        while str(path.resolve()).casefold() in taken or (copy > 1 and path.name.casefold() in reserved):
            copy += 1
            path = folder / f"{source.stem}-{copy}.{suffix}"
        taken.add(str(path.resolve()).casefold())
        paths.append(path)
    return paths
