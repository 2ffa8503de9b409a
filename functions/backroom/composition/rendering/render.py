"""Renders one picture, for print or preview: merge the values, lay out the text, prepare the photos, and draw."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PIL import Image

from backroom.backbone.errors import EngineFailed, Permanent, located
from backroom.composition.models.design import Design, Format
from backroom.composition.models.order import Crop, Instance
from backroom.composition.models.results import Finding
from backroom.composition.rendering import qr_codes
from backroom.composition.rendering.assets import Assets, is_immutable
from backroom.composition.rendering.engines import chromium
from backroom.composition.rendering.engines.drawing import Drawing
from backroom.composition.rendering.engines.native import painter, subset
from backroom.composition.rendering.output import cut_lines, encoding, margins, print_colours
from backroom.composition.rendering.output.cut_lines import CutLine
from backroom.composition.rendering.output.pdf import page as pdf_page
from backroom.composition.rendering.output.pdf.inks import Palette
from backroom.composition.rendering.photos import decoding, placing
from backroom.composition.rendering.text import fonts, typesetting
from backroom.composition.scene import nodes, paper, properties
from backroom.composition.scene.paper import Paper
from backroom.composition.slots import merge
from backroom.composition.slots.artwork import Artwork

# Maps an engine's name to its function, which takes a drawing and a time limit in seconds and returns RGBA or RGBX.
ENGINES: dict[str, Callable[[Drawing, float], Image.Image]] = {"native": painter.draw, "chromium": chromium.draw}
_PREVIEW_PIXELS = 30_000_000  # the most pixels in all the bitmaps that one preview is drawn from


@dataclass(frozen=True)
class RenderRequest:
    design: Design
    instance: Instance
    variables: dict[str, str]
    pixel_ratio: float
    engine: str
    seconds: float  # the engine's time limit
    instance_path: str = ""  # the instance's JSON path, for errors


@dataclass(frozen=True)
class RenderResult:
    image: Image.Image  # without bleed and marks. For a PDF, it is a small picture of the page
    paper: Paper
    findings: list[Finding]
    render_ms: int
    profile: bytes | None = None  # the printer's ICC profile, if the file is for a CMYK press
    cut_line: CutLine | None = None
    crops: dict[str, Crop] = field(default_factory=dict)  # of a preview's photos, by key


@dataclass(frozen=True)
class _Prepared:
    drawing: Drawing
    findings: list[Finding]
    cut_line: CutLine | None
    unsupported: set[int] | None  # the `id()` of each node that only Chromium draws. None for the native engine
    crops: dict[str, Crop]


def to_file(
    request: RenderRequest, assets: Assets, folder: Path, form: Format, target: Path, title: str = ""
) -> RenderResult:
    """Write the file for the printer, with its bleed and marks."""
    if form != "pdf":
        result = for_print(request, assets, folder, cmyk=form == "jpeg")
        whole = margins.add(result.image, result.paper, result.cut_line)
        encoding.write(whole, form, result.paper, result.profile, target)
        return result
    sheet, profile = paper.for_design(request.design, request.pixel_ratio), _profile(request.design, assets)
    prepared = _prepare(request, assets, folder, sheet, sheet.ratio, (*sheet.origin, *sheet.drawn))
    started = time.monotonic()
    page = pdf_page.Page(prepared.drawing, sheet, Palette(request.design.print, profile), prepared.cut_line, title)
    small = pdf_page.write(page, prepared.unsupported, request.seconds, target)
    return RenderResult(small, sheet, prepared.findings, round((time.monotonic() - started) * 1000), profile)


def for_print(request: RenderRequest, assets: Assets, folder: Path, *, cmyk: bool) -> RenderResult:
    sheet = paper.for_design(request.design, request.pixel_ratio)
    prepared = _prepare(request, assets, folder, sheet, sheet.ratio, (*sheet.origin, *sheet.drawn))
    profile = _profile(request.design, assets) if cmyk else None
    started = time.monotonic()

    def draw() -> Image.Image:
        return ENGINES[request.engine](prepared.drawing, request.seconds)

    image = print_colours.draw_in_cmyk(prepared.drawing.page, draw, profile) if profile else draw()
    milliseconds = round((time.monotonic() - started) * 1000)
    return RenderResult(image, sheet, prepared.findings, milliseconds, profile, prepared.cut_line)


def for_preview(request: RenderRequest, assets: Assets, folder: Path, longer_side: int) -> RenderResult:
    """Draw only the trimmed page, at most `longer_side` pixels long and never larger than its print."""
    sheet = paper.for_design(request.design, request.pixel_ratio)
    left, top, right, bottom = sheet.trim
    ratio = min(sheet.ratio, longer_side / max(right - left, bottom - top))
    exact = (right - left) * ratio, (bottom - top) * ratio
    # A pixel that the page covers only in part would be translucent, so it is copied from its neighbour instead.
    width, height = (max(1, math.floor(side + 1e-6)) for side in exact)
    prepared = _prepare(request, assets, folder, sheet, ratio, (left, top, width, height), _PREVIEW_PIXELS)
    image = ENGINES[request.engine](prepared.drawing, request.seconds)
    image = margins.extended(image, (max(1, round(exact[0])), max(1, round(exact[1]))))
    return RenderResult(image, sheet, prepared.findings, 0, crops=prepared.crops)


def check_template(design: Design, assets: Assets, folder: Path, tolerated: Collection[str] = ()) -> None:
    """Raise for a fault of the template that would fail every order."""
    artwork = merge.without_samples(design)
    properties.check(design.scene, tolerated)
    cut_lines.remove_strokes(artwork.elements)
    is_native = subset.supports(artwork.elements)
    typesetting.lay_out_all(artwork, _font_library(design, assets), sheet := paper.for_design(design), 1)
    cut_lines.find(artwork, sheet)
    _profile(design, assets)
    for picture in artwork.pictures.values():
        if is_immutable(picture.source):  # URLs are not checked: their content may change before printing
            decoding.open_picture(picture, assets).overview(0.1)
    if not is_native:
        _try_in_leafer(artwork, design, folder)


def _try_in_leafer(artwork: Artwork, design: Design, folder: Path) -> None:
    """Have Chromium draw the scene, tiny and without pictures, to see whether Leafer can."""
    for element in artwork.elements:
        for paint in element.pictures():
            paint["url"] = ""
    width, height = nodes.size_of(design.scene)
    ratio = 64 / max(width, height)
    try:
        chromium.draw(Drawing(artwork.page, {}, 0, 0, 64, 64, ratio, folder), 15)
    except EngineFailed as failure:
        raise Permanent("invalid_scene", failure.detail) from failure


def _prepare(
    request: RenderRequest,
    assets: Assets,
    folder: Path,
    sheet: Paper,
    ratio: float,
    view: tuple[float, float, int, int],
    max_pixels: float = math.inf,
) -> _Prepared:
    design = request.design
    artwork = merge.merge(design, request.instance, request.variables, request.instance_path)
    cut_lines.remove_strokes(artwork.elements)
    unsupported = None
    if request.engine == "native":
        subset.check(artwork.elements)
    else:
        unsupported = {id(element.node) for element in artwork.elements if subset.unsupported_property(element)}
    text_findings = typesetting.lay_out_all(artwork, _font_library(design, assets), sheet, ratio)
    pictures, photo_findings = placing.place_all(
        artwork, placing.Context(assets, sheet, ratio, max_pixels, is_print=math.isinf(max_pixels))
    )
    photo_findings += qr_codes.draw_all(artwork, pictures, sheet)
    findings = artwork.findings + photo_findings + text_findings
    if cut_line := cut_lines.find(artwork, sheet):
        findings += [each for each in cut_lines.findings(cut_line, artwork, pictures, sheet) if each not in findings]
    findings.sort(key=lambda finding: not finding.serious)
    drawing = Drawing(artwork.page, pictures, *view, ratio, folder)
    return _Prepared(drawing, findings, cut_line, unsupported, artwork.crops)


def _font_library(design: Design, assets: Assets) -> fonts.FontLibrary:
    def load(source: str, label: str) -> tuple[bytes, list[object]]:
        data = assets.fetch(source, label).read_bytes()
        with located(label):
            return data, fonts.load(data)

    loaded = [
        assets.cached(source, f"fonts[{at}]", "font", partial(load, source, f"fonts[{at}]"))
        for at, source in enumerate(design.fonts)
    ]
    return fonts.FontLibrary([face for _, faces in loaded for face in faces])


def _profile(design: Design, assets: Assets) -> bytes | None:
    source = design.print and design.print.icc_profile
    if not source:
        return None
    label = "`icc_profile`"
    return assets.cached(
        source, label, "profile", lambda: print_colours.check_profile(assets.fetch(source, label).read_bytes())
    )
