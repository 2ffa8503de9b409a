"""Crops a customer's photo for its frame, by the frame's mode, and reports the findings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from backroom.backbone.errors import Permanent
from backroom.composition.models.results import Finding
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.photos import cropping, decoding, faces
from backroom.composition.rendering.photos.visibility import CELLS, Grid
from backroom.composition.rendering.svg.picture import Svg
from backroom.composition.scene import geometry
from backroom.composition.scene.paper import Box, Paper
from backroom.composition.slots.artwork import Picture

_LARGEST = 64_000_000  # the most pixels in a frame's bitmap. A frame may reach far off the page
_MOST_DISTORTED = 1.1


@dataclass(frozen=True)
class Frame:
    """The element that holds a customer's photo, with all that is needed to choose the crop."""

    size: tuple[float, float]  # in the page's units
    mode: str  # "cover", "fit" or "stretch"
    anchor: tuple[float, float]
    room: Box  # the area inside its padding, in fractions of the frame
    seeks_faces: bool
    to_page: tuple[float, ...] | None  # the matrix from fractions of the frame to the page, for `fit`
    seen: Grid = field(repr=False)  # the grid cells inside the frame's shape, its masks and the trimmed page
    uncovered: Grid = field(repr=False)  # the `seen` cells that nothing opaque covers

    @property
    def key(self) -> tuple[object, ...]:
        return repr(self), self.seen.tobytes(), self.uncovered.tobytes()


def cut(
    photo: decoding.Photo | Svg, picture: Picture, frame: Frame, paper: Paper, ratio: float, max_pixels: float
) -> tuple[Bitmap, list[Finding], Box]:
    """Crop and scale the photo to a bitmap in the frame's shape. Returns the bitmap, the findings and `part`.

    `part` is the box of the photo that the frame spans. In the mode `fit`, it may reach beyond the photo.
    """
    within, (width, height) = cropping.box_of(picture.crop), frame.size

    def default_part(size: tuple[float, float]) -> Box:
        aspect = width / height * size[1] / size[0]
        if frame.mode == "fit":
            return cropping.fit(within, aspect, frame.anchor, frame.room)
        return within if frame.mode == "stretch" else cropping.cover(within, aspect, frame.anchor)

    def enlargement(part: Box, size: tuple[float, float]) -> tuple[float, float]:
        across, down = (part[2] - part[0]) * size[0], (part[3] - part[1]) * size[1]
        return width * paper.ratio / across, height * paper.ratio / down

    def scale_for(size: tuple[float, float]) -> float:
        """Enough for the default crop, and for finding faces. A crop that zooms in on them decodes the photo again."""
        usual = max(enlargement(default_part(size), size))
        for_small_faces = min(usual * cropping.MOST_ZOOM, faces.TILED_SIDE / max(size)) if frame.seeks_faces else 0
        return max(usual, for_small_faces, faces.WHOLE_SIDE / max(size))

    image, size = photo.overview(scale_for(photo.size)), photo.size
    if not image.is_opaque and not image.image.getbbox():
        raise Permanent("unreadable", f"{picture.label} is wholly transparent; upload another")
    part, seen, faults = default_part(size), frame.seen, list[tuple[str, str]]()
    if frame.mode == "fit":
        drawn, aspect = _drawn_points(image, within), width / height * size[1] / size[0]
        whole = cropping.fit_in_window(within, aspect, frame.anchor, frame.room, drawn, frame.seen)
        part = whole or part
        seen = seen & cropping.cells_of(within, part, CELLS)
        if not whole:
            faults.append(("picture_cut", "cannot be shown whole: its frame's shape, stroke or mask hides a part"))
        faults += _outside_safe_area(cropping.on_frame(drawn, part), frame, paper)
    left, top, right, bottom = shown = within if frame.mode == "fit" else part
    is_all_seen = frame.uncovered.all() and (right - left) * (bottom - top) > 0.97
    crop = shown if picture.crop else None
    face_boxes = [] if is_all_seen or not photo.pixel else faces.find(image, small_too=frame.seeks_faces, crop=crop)
    if frame.seeks_faces:
        shown = part = cropping.around_faces(part, face_boxes, frame.uncovered)
    if not (seen & frame.uncovered).any():
        faults.append(("not_visible", "is not on the print: its frame is off the page, masked out or covered"))
    across, down = enlargement(part, size)
    if blur := paper.blur(max(across, down) * photo.pixel):
        faults.append(("low_resolution", f"{blur}, and will look blurry"))
    if max(across / down, down / across) > _MOST_DISTORTED:
        faults.append(
            ("picture_distorted", 'is stretched out of shape by its frame\'s `mode`; "cover" or "fit" is not')
        )
    framed, uncovered = (cropping.visible_shares(part, face_boxes, cells) for cells in (seen, seen & frame.uncovered))
    # A face that is wholly outside a saved crop was left out on purpose.
    if ((uncovered < cropping.WHOLE_FACE) & ((framed > cropping.ANY_OF_FACE) | (not picture.crop))).any():
        faults.append(("face_cut", "has a face that its frame cuts off, or that something covers"))
    findings = [
        Finding(
            element=picture.element or "",
            code=code,
            detail=f"{picture.label} {detail}",
            serious=code != "outside_safe_area",
        )
        for code, detail in faults
    ]
    scale = min(ratio, math.sqrt(min(_LARGEST, max_pixels) / (width * height)))
    return _pixels(photo, shown, part, (max(1, round(width * scale)), max(1, round(height * scale)))), findings, part


def _drawn_points(image: Bitmap, within: Box) -> cropping.Points:
    """Sample points on the pixels in `within` that are not transparent."""
    steps = np.linspace(0.002, 0.998, CELLS)
    points = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    points = points * (within[2] - within[0], within[3] - within[1]) + within[:2]
    columns, rows = (points * image.size).astype(int).T
    return points if image.is_opaque else np.asarray(points[image.pixels[rows, columns, 3] > 32])


def _outside_safe_area(drawn: cropping.Points, frame: Frame, paper: Paper) -> Iterator[tuple[str, str]]:
    if paper.safe and frame.to_page and len(drawn):
        xx, xy, yx, yy, dx, dy = frame.to_page
        on_page = drawn @ np.array([[xx, xy], [yx, yy]]) + (dx, dy)
        (left, top), (right, bottom) = on_page.min(0), on_page.max(0)
        if not geometry.contains(paper.safe, (left, top, right, bottom)):
            yield "outside_safe_area", "is outside the safe area, and the cut may touch it"


def _pixels(photo: decoding.Photo | Svg, shown: Box, part: Box, size: tuple[int, int]) -> Bitmap:
    """The frame's bitmap. It is transparent where the photo does not reach."""
    corners = cropping.on_frame(np.array([shown[:2], shown[2:]]), part) * size
    left, top, right, bottom = (round(each) for each in corners.flatten().tolist())
    pixels = photo.part(shown, (max(1, right - left), max(1, bottom - top)))
    if pixels.size == size:
        return pixels
    whole = Image.new("RGBA", size)
    left, top = min(left, size[0] - 1), min(top, size[1] - 1)
    whole.paste(pixels.image.convert("RGBA"), (left, top))
    area = left / size[0], top / size[1], (left + pixels.size[0]) / size[0], (top + pixels.size[1]) / size[1]
    return replace(Bitmap.of(whole), vector=pixels.vector and replace(pixels.vector, area=area))
