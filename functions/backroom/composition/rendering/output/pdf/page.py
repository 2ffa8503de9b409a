"""Writes one page as a complete PDF."""

import io
import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pikepdf
import skia
from pikepdf import Dictionary, Name
from PIL import Image

from backroom.backbone.errors import EngineFailed
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.engines import chromium
from backroom.composition.rendering.engines.drawing import Drawing
from backroom.composition.rendering.engines.native import painter, shapes
from backroom.composition.rendering.engines.native.figures import Figure
from backroom.composition.rendering.output import bleed, thumbnails
from backroom.composition.rendering.output.cut_lines import CutLine
from backroom.composition.rendering.output.pdf import hidden_parts, standard
from backroom.composition.rendering.output.pdf.flattening import Flattener
from backroom.composition.rendering.output.pdf.fonts import PageFonts
from backroom.composition.rendering.output.pdf.inks import Palette
from backroom.composition.rendering.output.pdf.pictures import Embedder, PagePictures
from backroom.composition.rendering.output.pdf.recolouring import MARK, ColourSpaces, Recolourer
from backroom.composition.rendering.output.pdf.vectors import VectorMedium
from backroom.composition.scene import nodes
from backroom.composition.scene.paper import INCH, MARK_MM, POINTS_PER_MM, Paper

_HAIRLINE_PT = 0.25
_OVERLAP = 0.25  # in pixels. The mirrored bleed reaches this far under the page, so that no seam shows


@dataclass(frozen=True)
class Page:
    drawing: Drawing
    paper: Paper
    palette: Palette
    cut_line: CutLine | None
    title: str


def write(page: Page, unsupported: Collection[int] | None, seconds: float, target: Path) -> Image.Image:
    """Write the file, and return a small picture of the page.

    `unsupported` has the `id()` of each node that Chromium must draw. It is None if Chromium is not to be used.
    """

    def rasterise(drawing: Drawing) -> Image.Image:
        return painter.draw(drawing, seconds) if unsupported is None else chromium.draw(drawing, seconds)

    pictures = PagePictures()
    flattener = Flattener(page.drawing, rasterise, unsupported or (), pictures, cmyk=bool(page.palette.profile))
    drawing = flattener.flattened()
    try:
        return _write(page, drawing, pictures, seconds, target)
    except EngineFailed as failure:
        if unsupported is None or failure.code == "timeout":
            raise
    pictures.uses.clear()  # the native painter gave up part of the way through
    return _write(page, flattener.whole(), pictures, seconds, target)


def _write(page: Page, drawing: Drawing, pictures: PagePictures, seconds: float, target: Path) -> Image.Image:
    paper, palette, cut_line = page.paper, page.palette, page.cut_line
    lines = (line for node in nodes.visible_nodes(drawing.page) for line in node.get("layout", {}).get("lines", ()))
    fonts = PageFonts(letter for line in lines for letter in line.get("letters", ()))
    small = thumbnails.draw(drawing, seconds)

    medium, figure = VectorMedium(drawing.pictures, pictures, palette, paper.dpi), Figure(drawing.page)

    def record(fonts: PageFonts) -> skia.Picture:
        recorder, medium.fonts = skia.PictureRecorder(), fonts
        canvas = recorder.beginRecording(area := skia.Rect(drawing.width, drawing.height))
        canvas.clipRect(area)
        painter.paint(canvas, drawing, medium, seconds, figure)
        return recorder.finishRecordingAsPicture()

    around = math.ceil(paper.bleed_mm / INCH * paper.dpi) + 2  # pixels, on each side of the drawing
    stream = skia.DynamicMemoryWStream()
    document = skia.PDF.MakeDocument(stream)
    canvas = document.beginPage(drawing.width + 2 * around, drawing.height + 2 * around)
    canvas.translate(around, around)
    if paper.drawn != paper.with_bleed and not (cut_line and cut_line.spans_page):
        _draw_mirrored(canvas, record(PageFonts(())), around)  # as outlines, so that no text is extracted twice
    canvas.drawPicture(record(fonts))
    hidden_parts.blank(drawing, pictures, palette, seconds)
    if cut_line:
        _draw_cut_line(canvas, cut_line, paper, small, pictures)
    document.endPage()
    document.close()
    with pikepdf.open(io.BytesIO(bytes(stream.detachAsData()))) as pdf:
        sheet, spaces = pdf.pages[0], ColourSpaces(pdf, palette)
        fonts.replace_in(pdf)
        Recolourer(pdf, spaces, Embedder(pdf, pictures, spaces).replace).recolour(sheet.obj)
        _fit_to_paper(pdf, sheet, paper, around)
        if paper.margin_mm > paper.bleed_mm:
            _add_crop_marks(sheet, paper)
        if palette.profile:
            sheet.obj.Group = Dictionary(Type=Name.Group, S=Name.Transparency, CS=Name.DeviceCMYK)
        standard.set_output_intent(pdf, palette.profile)
        standard.identify(pdf, page.title)
        standard.save(pdf, target)
    return small


def _draw_mirrored(canvas: skia.Canvas, artwork: skia.Picture, around: int) -> None:
    """Mirror the page into its bleed, so that an inexact cut shows no white edge."""
    page = artwork.cullRect()

    def bands(length: float) -> Iterator[tuple[float, float, int, float]]:
        """Each band's start and end along one axis, with the scale and the shift that draw the page into it."""
        yield _OVERLAP / 2, length - _OVERLAP / 2, 1, 0
        yield -around, _OVERLAP, -1, _OVERLAP
        yield length - _OVERLAP, length + around, -1, 2 * length - _OVERLAP

    _, *tiles = itertools.product(bands(page.width()), bands(page.height()))
    for (left, right, across, x), (top, bottom, down, y) in tiles:
        with skia.AutoCanvasRestore(canvas):
            canvas.clipRect(skia.Rect(left, top, right, bottom))
            canvas.concat(skia.Matrix.Translate(x, y).preScale(across, down))
            canvas.drawPicture(artwork)


def _draw_cut_line(
    canvas: skia.Canvas, cut_line: CutLine, paper: Paper, small: Image.Image, pictures: PagePictures
) -> None:
    if ring := bleed.around(cut_line, paper, small.convert("RGBA")):
        with skia.AutoCanvasRestore(canvas):
            if colour := ring.only_colour:
                red, green, blue, alpha = colour
                canvas.drawPath(ring.path, skia.Paint(Color=skia.Color(red, green, blue, alpha)))
            else:
                canvas.clipPath(ring.path, True)
                canvas.concat(ring.matrix)
                pictures.flat_parts[bitmap := Bitmap(ring.pixels, False)] = True
                pictures.draw(canvas, bitmap, skia.Paint())
    pen = skia.Paint(Style=skia.Paint.kStroke_Style, StrokeWidth=_HAIRLINE_PT / 72 * paper.dpi)
    pen.setColor4f(skia.Color4f(1, MARK, 1, 1))
    for path in cut_line.paths:
        canvas.drawPath(shapes.transformed(path, bleed.to_pixels(paper)), pen)


def _fit_to_paper(pdf: pikepdf.Pdf, sheet: pikepdf.Page, paper: Paper, around: int) -> None:
    """Scale Skia's page, whose units are pixels, to the paper's exact size, and set its boxes."""
    width, height = ((side + 2 * paper.margin_mm) * POINTS_PER_MM for side in paper.trim_mm)

    def box(inset_mm: float) -> list[float]:
        inset = inset_mm * POINTS_PER_MM
        return [round(edge, 4) for edge in (inset, inset, width - inset, height - inset)]

    sheet.obj.MediaBox, sheet.obj.TrimBox = box(0), box(paper.margin_mm)
    sheet.obj.BleedBox = left, bottom, right, top = box(paper.margin_mm - paper.bleed_mm)
    drawn = pikepdf.Rectangle(*box(paper.margin_mm - paper.bleed_mm * (paper.drawn == paper.with_bleed)))
    matrix = pikepdf.Matrix(drawn.width / paper.drawn[0], 0, 0, drawn.height / paper.drawn[1], drawn.llx, drawn.lly)
    matrix = matrix.translated(-around, -around)
    start = f"q {left} {bottom} {right - left:.4f} {top - bottom:.4f} re W n ".encode() + matrix.encode() + b" cm\n"
    sheet.obj.Contents.write(start + sheet.obj.Contents.read_bytes() + b"\nQ\n")
    # A pattern ignores `cm`. A form may use the same pattern, so the page gets a copy.
    for name, pattern in list(sheet.obj.Resources.get("/Pattern", Dictionary()).items()):
        entries = {key: value for key, value in pattern.items() if key not in ("/Length", "/Filter")}
        entries["/Matrix"] = (pikepdf.Matrix(pattern.get("/Matrix", pikepdf.Matrix())) @ matrix).as_array()
        is_tiled = isinstance(pattern, pikepdf.Stream)
        copy = pdf.make_stream(pattern.read_bytes(), entries) if is_tiled else pdf.make_indirect(Dictionary(entries))
        sheet.obj.Resources.Pattern[name] = copy


def _add_crop_marks(sheet: pikepdf.Page, paper: Paper) -> None:
    """They are in registration colour, which prints on every plate."""
    tint = Dictionary(FunctionType=2, Domain=[0, 1], C0=[0, 0, 0, 0], C1=[1, 1, 1, 1], N=1)
    registration = pikepdf.Array([Name.Separation, Name.All, Name.DeviceCMYK, tint])
    name = sheet.add_resource(registration, Name.ColorSpace, Name.Registration)
    trim, media, length = pikepdf.Rectangle(sheet.trimbox), pikepdf.Rectangle(sheet.mediabox), MARK_MM * POINTS_PER_MM
    marks = [(x, y, x + length, y) for x in (0, media.width - length) for y in (trim.lly, trim.ury)]
    marks += [(x, y, x, y + length) for x in (trim.llx, trim.urx) for y in (0, media.height - length)]
    strokes = " ".join("{:.3f} {:.3f} m {:.3f} {:.3f} l".format(*mark) for mark in marks)
    sheet.obj.Contents.write(
        sheet.obj.Contents.read_bytes() + f"q {name} CS 1 SCN {_HAIRLINE_PT} w {strokes} S Q".encode()
    )
