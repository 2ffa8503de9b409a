"""Draws and checks a page of a few elements, without a stack."""

import pypdfium2

from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.rendering import render
from backroom.composition.rendering.assets import AssetCache, Assets

CARD = {"width_mm": 60, "height_mm": 60, "dpi": 254}  # one unit of `page` is one pixel, and 0.1 mm


def page(*children):
    return {"tag": "Frame", "width": 600, "height": 600, "fill": "#fff", "children": list(children)}


def request(*children, engine="native", ratio=1, variables=None, design=None, **values):
    design = Design(scene=page(*children), **{"print": CARD} | (design or {}))
    return render.RenderRequest(design, Instance(**values), variables or {}, ratio, engine, 30)


class _Files(Assets):
    """`files` has the content of each file by its id."""

    def __init__(self, folder, files):
        super().__init__(folder, AssetCache())
        self._files = files or {}

    def fetch(self, source, label):
        if (content := self._files.get(source)) is None:
            return super().fetch(source, label)
        (path := self._folder / source).write_bytes(content.encode() if isinstance(content, str) else content)
        return path


def draw(folder, *children, files=None, **given):
    """The picture, and the codes of its findings."""
    result = render.for_print(request(*children, **given), _Files(folder, files), folder, cmyk=False)
    return result.image.convert("RGB"), [finding.code for finding in result.findings]


def write_pdf(folder, *children, files=None, **given):
    render.to_file(request(*children, **given), _Files(folder, files), folder, "pdf", target := folder / "a.pdf")
    return target


def draw_pdf(path):
    """The PDF's page as pdfium shows it, with the pixels of `draw`."""
    with pypdfium2.PdfDocument(path) as pdf:
        return pdf[0].render(599.99 / pdf[0].get_width()).to_pil().convert("RGB")


def check(folder, *children, **design):
    render.check_template(Design(scene=page(*children), **design), Assets(folder, AssetCache()), folder)
