"""`backroom compose`."""

import secrets
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import typer

from backroom.backbone.errors import Permanent
from backroom.backbone.models import is_url
from backroom.composition import scene
from backroom.local.client import Client
from backroom.local.commands.options import Json, pairs, read_json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json, progress

_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}


@with_target
def compose(
    target: Target,
    scene_file: Annotated[
        Path, typer.Argument(metavar="SCENE.json", exists=True, dir_okay=False, help="Leafer's JSON")
    ],
    out: Annotated[Path, typer.Option(help="The picture to write (.png or .jpg), or a folder")],
    text: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="For an element or a variable")] = None,
    photo: Annotated[list[str] | None, typer.Option(metavar="KEY=FILE", help="A file or a URL")] = None,
    pixel_ratio: Annotated[float, typer.Option(help="Pixels for each unit of the scene")] = 1,
    json: Json = False,
) -> None:
    """Draw a scene with a customer's photos and words. Pictures that it names by a relative path go with it."""
    texts, photos = pairs(text, "--text"), pairs(photo, "--photo")
    if absent := [file for file in photos.values() if not is_url(file) and not Path(file).is_file()]:
        raise typer.BadParameter(f"there is no file {absent[0]}", param_hint="--photo")
    picture = out / f"{scene_file.stem}.png" if out.is_dir() or not out.suffix else out
    if picture.suffix.lower() not in _FORMATS:
        raise typer.BadParameter(f"give a folder, or a name that ends in {', '.join(_FORMATS)}", param_hint="--out")
    with target.connect("composition") as client, progress.status("Composing"):
        image = compose_one(client, scene_file, texts, photos, picture, pixel_ratio)
    for finding in image["findings"]:
        progress.print(finding["detail"], style="yellow")
    print_json(image | {"file": str(picture)}) if json else print(picture)


def compose_one(
    client: Client, scene_file: Path, texts: dict[str, str], photos: dict[str, str], target: Path, pixel_ratio: float
) -> dict[str, Any]:
    design = read_json(scene_file)
    assets = {url: client.upload(path) for url, path in _own_pictures(design, scene_file.parent).items()}
    template = f"/v1/templates/compose-{secrets.token_hex(8)}"
    saved = client.call("PUT", template, {"scene": design, "assets": assets})
    try:
        elements = {slot["key"] for slot in saved["slots"] if slot["takes"] == "text"}
        instance = {
            # A key that is neither an element's nor a variable is sent as a text, to be refused by name.
            "texts": {key: value for key, value in texts.items() if key in elements or key not in saved["variables"]},
            "uploads": {key: file if is_url(file) else client.upload(Path(file)) for key, file in photos.items()},
        }
        order = {
            "variables": {key: value for key, value in texts.items() if key in saved["variables"]},
            "items": [{"template": saved["id"], "instances": [instance]}],
            "output": {"format": _FORMATS[target.suffix.lower()], "pixel_ratio": pixel_ratio},
        }
        accepted = client.post("/v1/submissions", order)
    finally:
        client.call("DELETE", template)  # the submission has its own copy
    image: dict[str, Any] = client.finish("/v1/submissions", accepted)["items"][0]["images"][0]
    client.download(image["file"]["url"], target)
    return image


def _own_pictures(design: dict[str, Any], folder: Path) -> dict[str, Path]:
    """One that is not there is left out, and is refused if the scene turns out to need it."""
    try:
        urls = {picture["url"] for element in scene.elements(scene.page_of(design)) for picture in element.pictures()}
    except Permanent as fault:
        raise Failed(f"{fault.detail} ({fault.code})") from fault
    paths = {url: folder / unquote(url) for url in sorted(urls) if ":" not in url and not url.startswith("/")}
    return {url: path for url, path in paths.items() if path.is_file()}
