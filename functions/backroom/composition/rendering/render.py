"""One picture, for print or preview: merge, set the text, place the photos, draw. It is the one way to pixels."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image

from backroom.backbone.errors import EngineFailed, Permanent
from backroom.composition.models import Design, Finding, Instance
from backroom.composition.rendering.assets import Assets, is_immutable
from backroom.composition.rendering.engines import chromium
from backroom.composition.rendering.engines.drawing import Drawing
from backroom.composition.rendering.engines.native import painter, subset
from backroom.composition.rendering.output import print_colours
from backroom.composition.rendering.photos import decoding, placing
from backroom.composition.rendering.text import fonts, typesetting
from backroom.composition.scene import nodes, paper, properties
from backroom.composition.scene.paper import Paper
from backroom.composition.slots import merge
from backroom.composition.slots.merge import Artwork

# An engine returns a drawing's pixels, in RGBA or RGBX, within the seconds given.
ENGINES: dict[str, Callable[[Drawing, float], Image.Image]] = {"native": painter.draw, "chromium": chromium.draw}
_PREVIEW_PIXELS = 30_000_000  # of all the pictures in one preview


@dataclass(frozen=True)
class RenderRequest:
    design: Design
    instance: Instance
    variables: dict[str, str]
    pixel_ratio: float
    engine: str
    seconds: float


@dataclass(frozen=True)
class RenderResult:
    image: Image.Image
    paper: Paper
    findings: list[Finding]
    render_ms: int
    profile: bytes | None = None  # of an image in CMYK


def for_print(commission: RenderRequest, supplies: Assets, folder: Path, *, cmyk: bool) -> RenderResult:
    sheet = paper_for(commission.design, commission.pixel_ratio)
    drawing, findings = _prepare(commission, supplies, folder, sheet, sheet.ratio, (*sheet.origin, *sheet.drawn))
    profile = _profile(commission.design, supplies) if cmyk else None
    started = time.monotonic()

    def draw() -> Image.Image:
        return ENGINES[commission.engine](drawing, commission.seconds)

    image = print_colours.draw_in_cmyk(drawing.page, draw, profile) if profile else draw()
    return RenderResult(image, sheet, findings, round((time.monotonic() - started) * 1000), profile)


def for_preview(commission: RenderRequest, supplies: Assets, folder: Path, longer_side: int) -> RenderResult:
    """The trimmed page, no larger than its print."""
    sheet = paper_for(commission.design, commission.pixel_ratio)
    left, top, right, bottom = sheet.trim
    ratio = min(sheet.ratio, longer_side / max(right - left, bottom - top))
    view = (left, top, max(1, round((right - left) * ratio)), max(1, round((bottom - top) * ratio)))
    drawing, findings = _prepare(commission, supplies, folder, sheet, ratio, view, _PREVIEW_PIXELS)
    return RenderResult(ENGINES[commission.engine](drawing, commission.seconds), sheet, findings, 0)


def check_template(design: Design, supplies: Assets, folder: Path) -> None:
    """Raise for a fault of the template that would fail every order."""
    artwork = merge.as_designed(design)
    properties.check(design.scene)
    is_native = subset.supports(artwork.elements)
    typesetting.lay_out_all(artwork, _library(design, supplies), paper_for(design, 1), 1)
    _profile(design, supplies)
    for picture in artwork.pictures.values():
        if is_immutable(picture.source):  # what is at a URL may yet change
            decoding.Photo(supplies.fetch(picture.source, picture.label), picture.label).overview(0.1)
    if not is_native:
        _try_in_leafer(artwork, design, folder)


def _try_in_leafer(artwork: Artwork, design: Design, folder: Path) -> None:
    for element in artwork.elements:
        for paint in element.pictures():
            paint["url"] = ""
    width, height = nodes.size_of(design.scene)
    ratio = 64 / max(width, height)
    try:
        chromium.draw(Drawing(artwork.page, {}, 0, 0, 64, 64, ratio, folder), 15)
    except EngineFailed as failure:
        raise Permanent("invalid_scene", failure.detail) from failure


def paper_for(design: Design, pixel_ratio: float) -> Paper:
    return paper.for_scene(nodes.size_of(design.scene), design.print, pixel_ratio)


def _prepare(
    commission: RenderRequest,
    supplies: Assets,
    folder: Path,
    sheet: Paper,
    ratio: float,
    view: tuple[float, float, int, int],
    most_pixels: float = math.inf,
) -> tuple[Drawing, list[Finding]]:
    design = commission.design
    artwork: Artwork = merge.merge(design, commission.instance, commission.variables)
    if commission.engine == "native":
        subset.check(artwork.elements)
    in_text = typesetting.lay_out_all(artwork, _library(design, supplies), sheet, ratio)
    pictures, in_photos = placing.place_all(
        artwork, placing.Context(supplies, sheet, ratio, most_pixels, is_print=math.isinf(most_pixels))
    )
    findings = sorted(artwork.findings + in_photos + in_text, key=lambda finding: not finding.serious)
    return Drawing(artwork.page, pictures, *view, ratio, folder), findings


def _library(design: Design, supplies: Assets) -> fonts.FontLibrary:
    def load(source: str, label: str) -> tuple[bytes, list[object]]:
        data = supplies.fetch(source, label).read_bytes()
        try:
            return data, fonts.load(data)
        except Permanent as fault:
            raise Permanent(fault.code, f"{label}: {fault.detail}") from fault

    loaded = [
        supplies.remember(source, f"fonts[{at}]", "font", partial(load, source, f"fonts[{at}]"))
        for at, source in enumerate(design.fonts)
    ]
    return fonts.FontLibrary([face for _, faces in loaded for face in faces])


def _profile(design: Design, supplies: Assets) -> bytes | None:
    source = design.print and design.print.icc_profile
    if not source:
        return None
    label = "`icc_profile`"
    return supplies.remember(
        source, label, "profile", lambda: print_colours.check_profile(supplies.fetch(source, label).read_bytes())
    )
