"""Maps a scene to paper: its size in pixels, and the trim, bleed and margin for crop marks."""

from dataclasses import dataclass

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design, Print
from backroom.composition.scene import nodes

Box = tuple[float, float, float, float]  # left, top, right, bottom
INCH = 25.4  # in millimetres
POINTS_PER_MM = 72 / INCH
MARK_MM, MARK_GAP_MM = 5, 2  # a crop mark's length, and its least distance from the trim
SCREEN_DPI = 96
_SHAPE_TOLERANCE = 0.005
_MOST_ENLARGED = 2  # without `print`, a picture that is enlarged more than this counts as blurry


@dataclass(frozen=True)
class Paper:
    dpi: float
    ratio: float  # pixels for each unit of the scene
    origin: tuple[float, float]  # the top left corner of the drawn area, in the scene's units
    drawn: tuple[int, int]  # the width and height, in pixels, that the engine draws
    with_bleed: tuple[int, int]  # the width and height, in pixels, with the bleed
    size: tuple[int, int]  # the file's width and height, in pixels, with the bleed and the margin for crop marks
    trim: Box  # the page as it is after cutting, in the scene's units
    safe: Box | None  # the trim, inset by `safe_mm`
    trim_mm: tuple[float, float]
    bleed_mm: float = 0
    margin_mm: float = 0  # from the trim to the file's edge
    min_dpi: int | None = None
    min_text_pt: float = Print.model_fields["min_text_pt"].default

    def blur(self, enlarged: float) -> str | None:
        """Why a picture that is enlarged by this factor looks blurry, or None if it is sharp."""
        if self.min_dpi is None:
            return f"is enlarged {enlarged:.1f} times" if enlarged > _MOST_ENLARGED + 0.01 else None
        if enlarged and (dpi := round(self.dpi / enlarged)) < self.min_dpi:
            return f"prints at {dpi} dpi, under the {self.min_dpi} that it needs"
        return None


def for_design(design: Design, pixel_ratio: float = 1) -> Paper:
    return for_scene(nodes.size_of(design.scene), design.print, pixel_ratio)


def for_scene(scene_size: tuple[float, float], setup: Print | None, pixel_ratio: float) -> Paper:
    paper = _printed(scene_size, setup, pixel_ratio) if setup else _on_screen(scene_size, pixel_ratio)
    width, height = paper.size
    if width * height > limits.CANVAS_PIXELS or max(width, height) > limits.CANVAS_SIDE:
        most = f"{limits.CANVAS_PIXELS // 10**6} megapixels and {limits.CANVAS_SIDE:,} a side"
        raise Permanent("too_large", f"the picture would be {width} × {height} pixels, and the most is {most}")
    return paper


def _on_screen(scene_size: tuple[float, float], ratio: float) -> Paper:
    width, height = scene_size
    size = (max(1, round(width * ratio)), max(1, round(height * ratio)))
    trim_mm = (width / SCREEN_DPI * INCH, height / SCREEN_DPI * INCH)
    return Paper(SCREEN_DPI * ratio, ratio, (0, 0), size, size, size, (0, 0, width, height), None, trim_mm)


def _printed(scene_size: tuple[float, float], setup: Print, pixel_ratio: float) -> Paper:
    dpi, (width, height) = setup.dpi * pixel_ratio, scene_size

    def pixels(around_mm: float) -> tuple[int, int]:
        across, down = (
            max(1, round((side + 2 * around_mm) / INCH * dpi)) for side in (setup.width_mm, setup.height_mm)
        )
        return across, down

    own_mm = setup.bleed_mm if setup.scene_has_bleed else 0
    across_mm, down_mm = setup.width_mm + 2 * own_mm, setup.height_mm + 2 * own_mm
    if abs(width / height * down_mm / across_mm - 1) > _SHAPE_TOLERANCE:
        detail = f"the scene is {width:g} × {height:g}, which is not the shape of {across_mm:g} × {down_mm:g} mm"
        raise Permanent("invalid_scene", f"{detail}; check `print`, and its `scene_has_bleed`", path="print")
    drawn = pixels(own_mm)
    ratio = max(drawn[0] / width, drawn[1] / height)
    left, top = (width - drawn[0] / ratio) / 2, (height - drawn[1] / ratio) / 2

    def inset(mm: float) -> Box:
        units = mm / INCH * dpi / ratio
        return left + units, top + units, width - left - units, height - top - units

    margin = max(setup.bleed_mm, MARK_GAP_MM) + MARK_MM if setup.crop_marks else setup.bleed_mm
    return Paper(
        dpi=dpi,
        ratio=ratio,
        origin=(left, top),
        drawn=drawn,
        with_bleed=pixels(setup.bleed_mm),
        size=pixels(margin),
        trim=inset(own_mm),
        safe=inset(own_mm + setup.safe_mm),
        trim_mm=(setup.width_mm, setup.height_mm),
        bleed_mm=setup.bleed_mm,
        margin_mm=margin,
        min_dpi=setup.min_dpi,
        min_text_pt=setup.min_text_pt,
    )
