"""`backroom convert`: converts documents, or folders of them, and downloads the results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict, cast

import typer

from backroom.backbone import limits
from backroom.backbone.models import Error
from backroom.conversion.rules.formats import SUFFIXES
from backroom.local.client import Client, Refused
from backroom.local.commands import convert_paths
from backroom.local.commands.options import Json, pairs, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, progress, run_in_parallel

_AT_ONCE = 4
_OPTION_NAMES = {"properties": "property", "result_password": "result-password"}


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
    sources: NotRequired[list[dict[str, str | int]]]


class Report(NamedTuple):
    """What became of one document."""

    file: Path
    converted: Converted | None = None
    error: Error | None = None

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"file": str(self.file), "status": "failed", "error": self.error.model_dump()}
        return {"file": str(self.file), "status": "completed", **(self.converted or {})}


def _page_option(text: str, *names: str) -> object:
    return typer.Option(*names, help=text, rich_help_panel="Web pages, mail and pictures")


@with_target
def convert(
    target: Target,
    files: Annotated[list[Path], typer.Argument(exists=True, help="Documents, or folders of them")],
    to: Annotated[
        Literal["pdf", "png", "jpeg", "jpg", "webp", "text"], typer.Option(help="The result's format")
    ] = "pdf",
    out: Annotated[Path, typer.Option(help="The folder for the results, or one document's .pdf or .txt")] = Path(),
    merge: Annotated[Path | None, typer.Option(help="Merge all the files, in their order, into this .pdf")] = None,
    split: Annotated[
        str | None, typer.Option(help='Cut the PDF into files of this many pages, or into ranges such as "1-3,4-"')
    ] = None,
    pages: Annotated[str | None, typer.Option(help='Such as "1-3,7"')] = None,
    width: Annotated[int | None, typer.Option(help="Of a picture, in pixels", show_default="150 dpi")] = None,
    pdfa: Annotated[Literal["1b", "2b", "3b"] | None, typer.Option(help="Write PDF/A")] = None,
    watermark: Annotated[str | None, typer.Option(help="Text across each page")] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Print each slide with its notes below it")] = False,
    flatten: Annotated[
        bool | None, typer.Option(help="Make a PDF's form and comments part of its pages", show_default="the form")
    ] = None,
    properties: Annotated[
        list[str] | None, typer.Option("--property", help='Metadata of the PDF, such as "Title=Offer 12"')
    ] = None,
    result_password: Annotated[str | None, typer.Option(help="The PDF opens only with this password")] = None,
    password: Annotated[str | None, typer.Option(help="For the files that are protected")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of text, CSV and HTML files, such as windows-1252", show_default="detected")
    ] = None,
    paper: Annotated[str | None, _page_option("Such as A4 or Letter")] = None,
    landscape: Annotated[bool | None, _page_option("Turn the paper", "--landscape/--portrait")] = None,
    margin: Annotated[str | None, _page_option("Such as 20mm")] = None,
    header: Annotated[str | None, _page_option("HTML for the top of each page")] = None,
    footer: Annotated[str | None, _page_option("HTML for the bottom of each page")] = None,
    assets: Annotated[Path | None, _page_option("The folder of a page's style sheets, pictures and fonts")] = None,
    own_page: Annotated[bool, _page_option("You wrote the page, so its scripts may run", "--own-page")] = False,
    fetch: Annotated[bool, _page_option("Let the page load http(s) URLs", "--fetch")] = False,
    only_for: Annotated[
        list[Path] | None, _page_option("In a merge, a file that --assets, --own-page and --fetch apply to")
    ] = None,
    engine: Annotated[str | None, typer.Option(help="Use this engine and no other")] = None,
    cache: Annotated[bool, typer.Option(help="Reuse an earlier result")] = True,
    json: Json = False,
) -> None:
    """Convert documents. Each becomes `OUT/<stem>.pdf`, `.txt`, or `<stem>-p1.png` and so on."""
    to = "jpeg" if to == "jpg" else to
    options: dict[str, object] = {"to": to, "pages": pages, "width": width, "pdfa": pdfa, "watermark": watermark}
    options |= {"password": password, "encoding": encoding, "engine": engine, "cache": cache}
    page = {"paper": paper, "landscape": landscape, "margin": margin, "header": header, "footer": footer}
    options["page"] = {name: value for name, value in page.items() if value is not None} or None
    metadata = {name.strip(): value for name, value in pairs(properties, "--property").items()}
    edits = {"split": _split(split), "properties": metadata, "result_password": result_password}
    options |= edits | {"flatten": flatten, "office": {"notes": "below_slides"} if notes else {}}
    if merge:
        if to != "pdf" or out != Path():
            raise typer.BadParameter("it names the PDF, so it takes neither --to nor --out", param_hint="--merge")
        sources = convert_paths.to_merge(files, merge)
        positions = _positions(only_for, sources, is_required=len(sources) > 1 and (own_page or fetch))
        with target.connect("conversion") as client:
            browser = _browser_options(client, assets, own_page, fetch)
            options["browser"] = browser and browser | {"only_for": positions}
            report = _report(client, sources, merge, options)
        _finish([report], json)
        return
    if only_for:
        raise typer.BadParameter("it needs --merge", param_hint="--only-for")
    # In a folder, skip the files that already have the target format, unless they are to be edited.
    is_edited = pages or watermark or pdfa or flatten or any(edits.values())
    suffixes = SUFFIXES - {"" if is_edited else "txt" if to == "text" else to}
    found = list(
        {path.resolve(): (path, folder) for path, folder in convert_paths.documents(files, out, suffixes)}.values()
    )
    beside = [path for root in files if root.is_dir() for path in convert_paths.files_in(root, out)]
    sources = [path for path, _ in found]
    results = convert_paths.for_results(
        sources, [folder for _, folder in found], {"text": "txt", "jpeg": "jpg"}.get(to, to), beside
    )
    if out.suffix.lower() in (".pdf", ".txt") and not out.is_dir():
        if [out.suffix] != [each.suffix for each in results] or out.resolve() == sources[0].resolve():
            raise typer.BadParameter(
                "a file must be one document's, fit --to, and not be the input", param_hint="--out"
            )
        results, out = [out], out.parent
    out.mkdir(parents=True, exist_ok=True)
    with target.connect("conversion") as client:
        options["browser"] = _browser_options(client, assets, own_page, fetch)
        reports = run_in_parallel(
            "Converting", lambda at: _report(client, sources[at], results[at], options), len(sources), _AT_ONCE
        )
    _finish(reports, json)


def _split(text: str | None) -> dict[str, object] | None:
    if text is None:
        return None
    return {"every": int(text)} if text.isdecimal() else {"ranges": text}


def _positions(chosen: Sequence[Path] | None, sources: Sequence[Path], *, is_required: bool) -> list[int] | None:
    wanted, merged = {path.resolve() for path in chosen or ()}, [path.resolve() for path in sources]
    if not wanted.issubset(merged) or (is_required and not wanted):
        detail = "name each of the merged files that --own-page and --fetch are meant for"
        raise typer.BadParameter(detail, param_hint="--only-for")
    return [position for position, path in enumerate(merged) if path in wanted] or None


def _finish(reports: Sequence[Report], json: bool) -> None:
    if json:
        print_json([report.as_json() for report in reports])
    else:
        for path in (path for report in reports if report.converted for path in report.converted["results"]):
            print(path)
    _summarise(reports)


def _browser_options(client: Client, assets: Path | None, own_page: bool, fetch: bool) -> dict[str, object] | None:
    if not (assets or own_page or fetch):
        return None
    return {"assets": _upload_assets(client, assets) if assets else {}, "own_page": own_page, "fetch": fetch}


def _upload_assets(client: Client, folder: Path) -> dict[str, str]:
    """Each file's id, by its path in the folder."""
    paths = convert_paths.files_in(folder, out=folder)
    if not 0 < len(paths) <= limits.PAGE_ASSETS:
        raise typer.BadParameter(f"must be a folder of 1 to {limits.PAGE_ASSETS} files", param_hint="--assets")
    return {path.relative_to(folder).as_posix(): client.upload(path) for path in paths}


def _report(client: Client, given: Path | list[Path], target: Path, options: dict[str, object]) -> Report:
    """Convert one file, or merge a list of them. A merge is reported under its result's name."""
    source = given if isinstance(given, Path) else target
    try:
        return Report(source, convert_one(client, given, target, **options))
    except Refused as refusal:
        if refusal.status in (401, 403):
            raise
        # Report an error in a request field under the command-line option of the same name.
        fields = [(error.path.partition(".")[0], error.detail) for error in refusal.errors]
        about_options = [f"--{_OPTION_NAMES.get(name, name)}: {text}" for name, text in fields if name in options]
        names_a_source = any(name.startswith("sources[") for name, _ in fields)
        detail = "; ".join(about_options) if about_options and not names_a_source else refusal.detail
        if refusal.status == 422 and refusal.code != "too_large":
            raise typer.BadParameter(detail) from refusal
        return Report(source, error=Error(code=refusal.code, detail=detail))
    except OSError as fault:
        return Report(source, error=Error(code="file_error", detail=str(fault)))


def convert_one(client: Client, source: Path | list[Path], target: Path, **options: object) -> Converted:
    if isinstance(source, Path):
        options["source"] = client.upload(source)
    else:
        options["sources"] = run_in_parallel("Uploading", lambda at: client.upload(source[at]), len(source), _AT_ONCE)
    accepted = client.post("/v1/conversions", options)
    result = client.finish("/v1/jobs", accepted)["result"]
    paths = [target]
    if target.suffix.lower() not in (".pdf", ".txt") or options.get("split"):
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
