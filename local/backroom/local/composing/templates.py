"""A template's file, saved on the stack for as long as a command needs it."""

import re
import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict
from urllib.parse import unquote

from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.models import Error, JsonObject, is_url
from backroom.composition.models.design import TemplateDesign
from backroom.composition.slots import pages, registry
from backroom.local.client import Client, Refused
from backroom.local.commands.options import read_json
from backroom.local.terminal import Failed

FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".pdf": "pdf"}
# Maps an instance's field to the command-line option that sets it.
_OPTIONS = {"texts": "--text", "variables": "--text", "uploads": "--photo", "choices": "--choice"}
_FIELD_PATH = re.compile(r"(?:items\[0\]\.instances\[\d+\]\.)?(texts|variables|uploads|choices)\.(.+)")
_INSTANCE_LABEL = re.compile(r"(?:items\[0\](?:\.|: ))?(?:instances\[(\d+)\]: )?")


@dataclass(frozen=True)
class Values:
    """One instance, in the command's terms."""

    texts: Mapping[str, str] = field(default_factory=dict)  # of slots and of variables
    photos: Mapping[str, str] = field(default_factory=dict)  # paths and URLs
    choices: Mapping[str, str] = field(default_factory=dict)  # by KEY.PROPERTY


class Report(TypedDict, total=False):
    """What `--json` prints for one instance: the API's image of its first page with a local `file`, or an `error`."""

    row: int
    file: str
    files: list[str]  # `file`, and the pictures of any further pages
    width: int
    height: int
    findings: list[JsonObject]  # of all pages
    submission: str
    review: str
    error: JsonObject


class InstanceRefused(Refused):
    """The values of one instance cannot be printed."""

    def __init__(self, index: int, code: str, detail: str) -> None:
        super().__init__(0, Error(code=code, detail=detail))
        self.index = index


class Template:
    def __init__(self, client: Client, scene_file: Path, output: JsonObject, *, trial: bool) -> None:
        self._client, self._output, self._trial = client, output, trial
        self._uploaded: dict[Path, str] = {}
        self._inputs: set[str] = set()
        self._upload_lock = threading.Lock()
        self.path = f"/v1/templates/compose-{secrets.token_hex(8)}"
        try:
            self._saved = client.call("PUT", self.path, self._design(read_json(scene_file), scene_file.parent))
        except Refused as refusal:
            if missing := [error.detail for error in refusal.errors if error.code == "missing_asset"]:
                advice = "there is no such file, counting from the scene's folder"
                raise Refused(0, Error(code=refusal.code, detail=f"{missing[0]}; {advice}")) from refusal
            raise
        slots = self._saved["slots"]
        fields = {kind.name: kind.field for kind in registry.KINDS}
        self.variables: list[str] = self._saved["variables"]
        self.texts = [*(slot["key"] for slot in slots if fields[slot["takes"]] == "texts"), *self.variables]
        self.photos = [slot["key"] for slot in slots if fields[slot["takes"]] == "uploads"]
        self.choices: dict[str, list[str]] = {
            f"{slot['key']}.{name}": allowed for slot in slots for name, allowed in slot["choices"].items()
        }
        self.required = [*(slot["key"] for slot in slots if slot["required"]), *self.variables]
        design = TemplateDesign.model_validate(self._saved, extra="ignore")
        self.page_count = len(design.scenes)
        if pages.prints_page_number(pages.elements_of(design)):  # it needs no value, but may be given one
            self.variables = [*self.variables, pages.PAGE_NUMBER]
            self.texts.append(pages.PAGE_NUMBER)

    def protect(self, instances: Iterable[Values]) -> None:
        """Keep any result from overwriting a photo of these instances."""
        self._inputs.update(
            {_identity(Path(file)) for each in instances for file in each.photos.values() if not is_url(file)}
        )

    def draw(self, instances: Sequence[Values], target: Path, order_no: str | None = None) -> list[Report]:
        """Write the instances' PDF, or the pictures of one instance. Returns a report for each instance."""
        is_one_file = target.suffix.lower() == ".pdf" or self.page_count == 1
        paths = (
            [target] if is_one_file else [target.with_stem(f"{target.stem}-{n + 1}") for n in range(self.page_count)]
        )
        self.protect(instances)
        if taken := [path for path in paths if _identity(path) in self._inputs]:
            detail = f"the result would overwrite {taken[0]}, which is one of the inputs; give another --out"
            raise Refused(0, Error(code="file_error", detail=detail))
        done = self._submit(instances, FORMATS[target.suffix.lower()], order_no, trial=self._trial)
        images = done["items"][0]["images"]
        files = [done["document"]] if target.suffix.lower() == ".pdf" else [image["file"] for image in images]
        if target.suffix.lower() == ".pdf" and done["document"] is None:
            raise Failed(f"the pages are too large for one PDF; split the order (submission {done['id']})")
        for path, file in zip(paths, files, strict=True):
            self._client.download(file["url"], path)
        names = list(map(str, paths))
        shared = {"file": names[0], "files": names, "submission": done["id"], "review": done["review"]}
        return [
            images[start] | shared | {"findings": self._findings(images[start : start + self.page_count])}
            for start in range(0, len(images), self.page_count)
        ]

    def try_out(self, instances: Sequence[Values]) -> None:
        """Raise `InstanceRefused` for the first instance that cannot be drawn as a PDF. It orders nothing."""
        self._submit(instances, "pdf", None, trial=True)

    def _submit(
        self, instances: Sequence[Values], file_format: str, order_no: str | None, *, trial: bool
    ) -> JsonObject:
        """Order the instances as one item, and return the completed submission."""
        bodies = [self._instance(index, values) for index, values in enumerate(instances)]
        order = {
            "order_no": order_no,
            "trial": trial,
            "metadata": {"source": "backroom compose"},
            "variables": bodies[0].pop("variables") if len(bodies) == 1 else {},
            "items": [{"template": self._saved["id"], "instances": bodies}],
            "output": {"format": file_format, **self._output},
        }
        try:
            done: JsonObject = self._client.finish("/v1/submissions", self._client.post("/v1/submissions", order))
        except Refused as refusal:
            raise self._in_terms_of_options(refusal, len(instances)) from refusal
        return done

    def _findings(self, images: Sequence[JsonObject]) -> list[JsonObject]:
        return [
            finding | ({"detail": f"page {image['page']}: {finding['detail']}"} if self.page_count > 1 else {})
            for image in images
            for finding in image["findings"]
        ]

    def _instance(self, index: int, values: Values) -> JsonObject:
        choices: dict[str, dict[str, str]] = {}
        for name, pick in values.choices.items():
            key, _, chosen_property = name.rpartition(".")
            same = (each for each in self.choices.get(name, ()) if each.casefold() == pick.casefold())
            choices.setdefault(key, {})[chosen_property] = (
                pick if pick in self.choices.get(name, ()) else next(same, pick)
            )
        try:
            uploads = {key: self._source(file, Path()) for key, file in values.photos.items()}
        except Refused as refusal:
            raise InstanceRefused(index, refusal.code, refusal.detail) from refusal
        return {
            "texts": {key: value for key, value in values.texts.items() if key not in self.variables},
            "variables": {key: value for key, value in values.texts.items() if key in self.variables},
            "uploads": uploads,
            "choices": choices,
        }

    def _in_terms_of_options(self, refusal: Refused, instances: int) -> Refused:
        """Reword an error about an instance, so that it names this command's options instead of the API's fields."""
        label = _INSTANCE_LABEL.match(refusal.detail)
        if not label or (label[1] is None and (instances > 1 or refusal.status != 200)):
            return refusal
        advice = "; ".join(filter(None, map(self._advice, refusal.errors)))
        return InstanceRefused(int(label[1] or 0), refusal.code, advice or refusal.detail[label.end() :])

    def _advice(self, error: FieldError) -> str | None:
        if not (path := _FIELD_PATH.fullmatch(error.path)):
            return None
        option = _OPTIONS[path[1]]
        if error.code == "missing_value":
            return f"{error.detail}; give it with {option}"
        if error.code == "unknown_element":
            keys = {"--text": self.texts, "--photo": self.photos, "--choice": list(self.choices)}[option]
            return f'the template takes no {option} "{path[2]}"; it takes {", ".join(keys) or "none"}'
        return None

    def _design(self, content: JsonObject, folder: Path) -> JsonObject:
        design: JsonObject = content if "scene" in content or "pages" in content else {"scene": content}
        # A missing file is left out here. The API refuses the template if it needs that picture.
        local_files = {
            url: unquote(url)
            for url in _picture_urls(design)
            if ":" not in url and not url.startswith("/") and (folder / unquote(url)).is_file()
        }
        design["assets"] = {
            url: self._source(file, folder) for url, file in (local_files | design.get("assets", {})).items()
        }
        design["fonts"] = [self._source(file, folder) for file in design.get("fonts", ())]
        if profile := (design.get("print") or {}).get("icc_profile"):
            design["print"]["icc_profile"] = self._source(profile, folder)
        if photo := (design.get("product_photo") or {}).get("source"):
            design["product_photo"]["source"] = self._source(photo, folder)
        return design

    def _source(self, file: str, folder: Path) -> str:
        if is_url(file):
            return file
        path = (folder / file).resolve()
        if not path.is_file():
            raise Refused(0, Error(code="source_unavailable", detail=f"there is no file {folder / file}"))
        with self._upload_lock:
            if path not in self._uploaded:
                self._uploaded[path] = self._client.upload(path)
                self._inputs.add(_identity(path))
            return self._uploaded[path]


def _identity(path: Path) -> str:
    """Letter case is ignored, as most laptops' file systems ignore it."""
    return str(path.resolve()).casefold()


def _picture_urls(design: JsonObject) -> set[str]:
    """The pictures that the template draws, and those that a customer may pick."""
    try:
        scenes = TemplateDesign(scene=design.get("scene"), pages=design.get("pages"))
        elements = pages.elements_of(scenes)
    except ValueError:  # the API says what is wrong with `scene` or `pages`
        return set()
    except Permanent as fault:
        raise Failed(f"{fault.detail} ({fault.code})") from fault
    drawn = {paint["url"] for element in elements for paint in element.pictures()}
    return drawn | {url for element in elements for url in element.choices.get("url", ())}


@contextmanager
def saved(client: Client, scene_file: Path, output: JsonObject, *, trial: bool = True) -> Iterator[Template]:
    """`output` is that of the template's submissions, without the format."""
    template = Template(client, scene_file, output, trial=trial)
    try:
        yield template
    finally:
        client.call("DELETE", template.path)  # safe, since each submission has its own copy of the design
