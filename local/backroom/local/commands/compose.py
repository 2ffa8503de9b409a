"""`backroom compose`: draws a scene file with a customer's photos and words, once or for each row of a CSV file."""

import re
import secrets
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, TypedDict
from urllib.parse import unquote

import typer

from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.models import Error, JsonObject, is_url
from backroom.composition.scene import nodes
from backroom.composition.slots import registry
from backroom.local.client import Client, Refused
from backroom.local.commands import order_sheets
from backroom.local.commands.options import Json, pairs, read_json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, progress, run_in_parallel

_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".pdf": "pdf"}
_ROWS_AT_ONCE = 2
# Maps the start of a field's path in a submission to the command-line option that sets the field.
_OPTIONS = {
    "items[0].instances[0].texts.": "--text",
    "items[0].instances[0].uploads.": "--photo",
    "variables.": "--text",
}


class Report(TypedDict, total=False):
    """What `--json` prints for one artwork: the API's image with a local `file`, or an `error`."""

    row: int
    file: str
    width: int
    height: int
    findings: list[JsonObject]
    submission: str
    review: str
    error: JsonObject


@with_target
def compose(
    target: Target,
    scene_file: Annotated[
        Path,
        typer.Argument(
            metavar="SCENE.json", exists=True, dir_okay=False, help="Leafer's JSON, or {scene, print, fonts}"
        ),
    ],
    out: Annotated[Path, typer.Option(help="The file to write (.png, .jpg or .pdf), or a folder")],
    text: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="For an element or a variable")] = None,
    photo: Annotated[list[str] | None, typer.Option(metavar="KEY=FILE", help="A file or a URL")] = None,
    orders: Annotated[
        Path | None,
        typer.Option(metavar="CSV", exists=True, dir_okay=False, help="One artwork a row, with a column for each key"),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Of --orders, such as cp1252, when it cannot be told")] = None,
    format: Annotated[Literal["png", "jpg", "pdf"], typer.Option(help="When --out is a folder")] = "png",
    pixel_ratio: Annotated[
        float, typer.Option(help="Pixels for each unit of the scene; with `print`, times its dpi")
    ] = 1,
    send_events: Annotated[
        bool, typer.Option("--send-events", help="Make real orders, whose events a shop prints on, and not trials")
    ] = False,
    json: Json = False,
) -> None:
    """Draw a scene with a customer's photos and words. Files that the scene names by relative path are uploaded."""
    texts, photos = pairs(text, "--text"), pairs(photo, "--photo")
    if absent := [file for file in photos.values() if not is_url(file) and not Path(file).is_file()]:
        raise typer.BadParameter(f"there is no file {absent[0]}", param_hint="--photo")
    is_folder = out.is_dir() or not out.suffix
    if not is_folder and (orders or out.suffix.lower() not in _FORMATS):
        advice = "give a folder" if orders else f"give a folder, or a name that ends in {', '.join(_FORMATS)}"
        raise typer.BadParameter(advice, param_hint="--out")
    with (
        target.connect("composition") as client,
        saved(client, scene_file, pixel_ratio, trial=not send_events) as template,
    ):
        if orders:
            reports = _compose_rows(template, orders, encoding, texts, photos, out, format)
        else:
            with progress.status("Composing"):
                reports = [template.draw(texts, photos, out / f"{scene_file.stem}.{format}" if is_folder else out)]
    if json:
        print_json(reports if orders else reports[0])
    for report in reports:
        where = f"row {report['row']}: " if orders else ""
        for finding in report.get("findings", ()):
            progress.print(where + finding["detail"], style="yellow")
        if _is_held(report):
            progress.print(f"{where}held for review: look at {report['file']} before you print it", style="bold yellow")
        if error := report.get("error"):
            progress.print(f"{where}{error['detail']} ({error['code']})", style="red")
        elif not json:
            print(report["file"])
    failed = sum("error" in report for report in reports)
    if orders:
        summary = f"{len(reports) - failed} composed, {failed} failed"
        if held := sum(map(_is_held, reports)):
            summary += f", {held} held for review"
        progress.print(summary, style="bold")
    if failed:
        raise typer.Exit(1)


def _is_held(report: Report) -> bool:
    return any(finding["serious"] for finding in report.get("findings", ()))


def _refused(code: str, detail: str) -> Refused:
    return Refused(0, Error(code=code, detail=detail))


class Template:
    """A scene file, saved on the stack as a temporary template."""

    def __init__(self, client: Client, scene_file: Path, pixel_ratio: float, *, trial: bool) -> None:
        self._client, self._pixel_ratio, self._trial = client, pixel_ratio, trial
        self._uploaded: dict[Path, str] = {}
        self._upload_lock = threading.Lock()
        self.path = f"/v1/templates/compose-{secrets.token_hex(8)}"
        with self._in_terms_of_options():
            self._saved = client.call("PUT", self.path, self._design(read_json(scene_file), scene_file.parent))
        slots = self._saved["slots"]
        fields = {kind.name: kind.field for kind in registry.KINDS}
        self.texts = [slot["key"] for slot in slots if fields.get(slot["takes"]) == "texts"]
        self.photos = [slot["key"] for slot in slots if fields.get(slot["takes"]) == "uploads"]
        self.variables: list[str] = self._saved["variables"]
        self.required = [*(slot["key"] for slot in slots if slot["required"]), *self.variables]

    def draw(
        self, texts: Mapping[str, str], photos: Mapping[str, str], target: Path, order_no: str | None = None
    ) -> Report:
        instance = {
            "texts": {key: value for key, value in texts.items() if key not in self.variables},
            "uploads": {key: self._source(file, Path()) for key, file in photos.items()},
        }
        order = {
            "order_no": order_no,
            "trial": self._trial,
            "metadata": {"source": "backroom compose"},
            "variables": {key: value for key, value in texts.items() if key in self.variables},
            "items": [{"template": self._saved["id"], "instances": [instance]}],
            "output": {"format": _FORMATS[target.suffix.lower()], "pixel_ratio": self._pixel_ratio},
        }
        with self._in_terms_of_options():
            done = self._client.finish("/v1/submissions", self._client.post("/v1/submissions", order))
        image = done["items"][0]["images"][0]
        self._client.download(image["file"]["url"], target)
        report: Report = image | {"file": str(target), "submission": done["id"], "review": done["review"]}
        return report

    @contextmanager
    def _in_terms_of_options(self) -> Iterator[None]:
        """Reword the API's errors, so that they name this command's options and files instead of the API's fields."""
        try:
            yield
        except Refused as refusal:
            if details := [detail for error in refusal.errors if (detail := self._advice(error))]:
                raise _refused(refusal.code, "; ".join(details)) from refusal
            raise

    def _advice(self, error: FieldError) -> str | None:
        if error.code == "missing_asset":
            return f"{error.detail}; there is no such file, counting from the scene's folder"
        for prefix, option in _OPTIONS.items():
            if error.path.startswith(prefix) and error.code == "missing_value":
                return f"{error.detail}; give it with {option}"
            if error.path.startswith(prefix) and error.code == "unknown_element":
                keys = ", ".join(self.photos if option == "--photo" else [*self.texts, *self.variables])
                return f'the template takes no {option} "{error.path.removeprefix(prefix)}"; it takes {keys or "none"}'
        return None

    def _design(self, content: JsonObject, folder: Path) -> JsonObject:
        design: JsonObject = content if "scene" in content else {"scene": content}
        try:
            urls = {paint["url"] for element in nodes.elements_of(design["scene"]) for paint in element.pictures()}
        except Permanent as fault:
            raise Failed(f"{fault.detail} ({fault.code})") from fault
        # A missing file is left out here. The API refuses the template if it needs that picture.
        local_files = {
            url: unquote(url)
            for url in urls
            if ":" not in url and not url.startswith("/") and (folder / unquote(url)).is_file()
        }
        design["assets"] = {
            url: self._source(file, folder) for url, file in (local_files | design.get("assets", {})).items()
        }
        design["fonts"] = [self._source(file, folder) for file in design.get("fonts", ())]
        if profile := (design.get("print") or {}).get("icc_profile"):
            design["print"]["icc_profile"] = self._source(profile, folder)
        return design

    def _source(self, file: str, folder: Path) -> str:
        if is_url(file):
            return file
        path = (folder / file).resolve()
        if not path.is_file():
            raise _refused("source_unavailable", f"there is no file {folder / file}")
        with self._upload_lock:
            if path not in self._uploaded:
                self._uploaded[path] = self._client.upload(path)
            return self._uploaded[path]


@contextmanager
def saved(client: Client, scene_file: Path, pixel_ratio: float, *, trial: bool = True) -> Iterator[Template]:
    template = Template(client, scene_file, pixel_ratio, trial=trial)
    try:
        yield template
    finally:
        client.call("DELETE", template.path)  # safe, since each submission has its own copy of the design


def _compose_rows(
    template: Template,
    sheet: Path,
    encoding: str | None,
    texts: dict[str, str],
    photos: dict[str, str],
    out: Path,
    suffix: str,
) -> list[Report]:
    """Draw one artwork for each row of the CSV file `sheet`. `texts` and `photos` are the defaults for empty cells."""
    text_keys = [*template.texts, *template.variables]
    rows = order_sheets.read(
        sheet, [*text_keys, *template.photos], [key for key in template.required if key not in texts | photos], encoding
    )
    stems = [re.sub(r"[^\w-]+", "_", row.values.get(order_sheets.ORDER_NO, ""))[:100] for row in rows]
    repeats, digits = Counter(map(str.casefold, stems)), len(str(len(rows)))

    def compose_row(index: int) -> Report:
        row, stem = rows[index], stems[index]
        name = stem if stem and repeats[stem.casefold()] == 1 else f"{stem or sheet.stem}.{index + 1:0{digits}}"
        files = {key: row.values[key] for key in template.photos if key in row.values}
        files = {
            key: file if is_url(file) else str(sheet.parent / file.replace("\\", "/")) for key, file in files.items()
        }
        row_texts = {key: row.values[key] for key in text_keys if key in row.values}
        try:
            if row.fault:
                raise _refused("invalid_row", row.fault)
            drawn = template.draw(
                texts | row_texts, photos | files, out / f"{name}.{suffix}", row.values.get(order_sheets.ORDER_NO)
            )
        except Refused as refusal:
            return {"row": row.number, "error": {"code": refusal.code, "detail": refusal.detail}}
        return {"row": row.number, **drawn}

    return run_in_parallel("Composing", compose_row, len(rows), _ROWS_AT_ONCE)
