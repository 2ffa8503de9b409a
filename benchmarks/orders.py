"""A whole order as one PDF: 250 two-sided place cards, beside plain Playwright with Leafer."""

import shutil
from functools import partial
from pathlib import Path

import pikepdf

from backroom.backbone import limits
from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.rendering import render
from backroom.composition.rendering.assets import AssetCache, Assets
from backroom.composition.rendering.documents import joining
from backroom.composition.rendering.output import thumbnails
from backroom.local import project
from composition import PEER, plain
from measuring import Row, cpu_milliseconds, figure, fresh_stack, peak_megabytes, seconds

PAGES = limits.SUBMISSION_PICTURES
PRINT = {"width_mm": 85, "height_mm": 55, "bleed_mm": 3}
PICTURE = "lake.jpg"


def sides(name: str) -> list[dict]:
    words = {"tag": "Text", "x": 60, "width": 884, "fontFamily": "Noto Serif", "textAlign": "center"}
    page = {"tag": "Frame", "width": 1004, "height": 650, "fill": "#fff"}
    picture = {"tag": "Rect", "width": 1004, "height": 380, "fill": {"type": "image", "url": PICTURE}}
    front = [picture, words | {"text": name, "y": 420, "height": 170, "fontSize": 90}]
    back = [words | {"text": f"{name}, thank you for coming", "y": 240, "height": 170, "fontSize": 48}]
    return [page | {"children": front}, page | {"children": back}]


def guest(number: int) -> str:
    return f"{('Geneviève', 'Александра', 'Jürgen', 'Zoë', 'Oluwaseun')[number % 5]} {number}"


def ours(folder: Path, pages: int) -> None:
    """All that a worker does between fetching and storing."""

    class Fetched(Assets):
        def fetch(self, source: str, label: str) -> Path:
            return folder / PICTURE

    cache, files = AssetCache(for_one_job=True), []
    designs = [Design(scene=scene, assets={PICTURE: "file_picture"}, print=PRINT) for scene in sides("{{name}}")]
    for index in range(pages):
        request = render.RenderRequest(designs[index % 2], Instance(), {"name": guest(index // 2)}, 1, "native", 60)
        result = render.to_file(request, Fetched(folder, cache), folder, "pdf", path := folder / f"{index}.pdf")
        thumbnails.write(result.image, None, folder / "thumbnail")
        files.append(joining.PageFile(path, index % 2 + 1))
    joining.join(files, "order", None, folder / "order.pdf")


def through_the_stack(folder: Path) -> float:
    """The worker's peak memory."""
    with fresh_stack("composition") as stack:
        client, target = stack.client, folder / "whole.pdf"
        template = {"pages": sides("{{name}}"), "assets": {PICTURE: client.upload(folder / PICTURE)}, "print": PRINT}
        client.call("PUT", "/v1/templates/a", template)
        instances = [{"variables": {"name": guest(number)}} for number in range(PAGES // 2)]
        order = {"items": [{"template": "a", "instances": instances}], "output": {"format": "pdf"}}

        def compose() -> None:
            done = client.finish("/v1/submissions", client.post("/v1/submissions", order))
            client.download(done["document"]["url"], target)

        took, megabytes = seconds(compose), peak_megabytes(stack)
    with pikepdf.open(target) as pdf:
        objects = [each for each in pdf.objects if isinstance(each, pikepdf.Dictionary | pikepdf.Stream)]
        pictures = sum(each.get("/Subtype") == "/Image" for each in objects)
        fonts = len({each.FontFile2.objgen for each in objects if "/FontFile2" in each})
        size = target.stat().st_size / limits.MB
        figure(
            f"a {len(pdf.pages)}-page order through the stack",
            f"{took:.0f} s, {size:.1f} MB, pictures {pictures}, fonts {fonts}",
        )
    return megabytes


def rows(folder: Path) -> list[Row]:
    shutil.copy(project.ROOT / "examples/card" / PICTURE, folder)
    few = PAGES // 10
    with plain(folder) as peer:

        def theirs() -> None:
            for number in range(few // 2):
                for scene in sides(guest(number)):
                    peer(scene)

        less, browser = cpu_milliseconds(partial(ours, folder, few), theirs, rounds=2)
    (whole,) = cpu_milliseconds(partial(ours, folder, PAGES), rounds=1)
    work = f"a page of a {PAGES}-page order"
    return [Row(work, PEER, whole / PAGES, browser / few, through_the_stack(folder), growth=whole / less)]
