"""Chooses the part of a photo that fills its frame.

Boxes are in fractions of the upright photo. `seen` is a grid over the frame, and is true where the frame is visible.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from backroom.composition.models.order import Crop
from backroom.composition.scene.paper import Box

Points = NDArray[np.float64]  # rows of x and y

WHOLE: Box = (0, 0, 1, 1)
MOST_ZOOM = 1.6
_ZOOMS = (1, 1.15, 1.35, MOST_ZOOM)
ANY_OF_FACE, WHOLE_FACE = 0.1, 0.88  # a face looks cut if its visible share is between these
_INSIDE = 0.97  # the visible share from which a face counts as kept
_LEAST_FITTED = 0.5  # how far a `fit` picture may shrink to stay inside its frame's shape
_POSITIONS = np.linspace(0, 1, 41)
# Sample points on a face, which is taken to be the oval inside its box.
_OVAL = np.array(
    [(x, y) for x in np.linspace(0, 1, 11) for y in np.linspace(0, 1, 11) if np.hypot(x - 0.5, y - 0.5) <= 0.5]
)


def box_of(crop: Crop | None) -> Box:
    return (crop.x, crop.y, min(1, crop.x + crop.width), min(1, crop.y + crop.height)) if crop else WHOLE


def crop_of(box: Box) -> Crop:
    """Rounding may have put the box just outside the photo."""
    left, top, right, bottom = np.clip(box, 0, 1).tolist()
    return Crop.model_construct(x=left, y=top, width=right - left, height=bottom - top)


def cover(within: Box, aspect: float, anchor: tuple[float, float] = (0.5, 0.5)) -> Box:
    """The largest box inside `within` whose width is `aspect` times its height."""
    across, down = within[2] - within[0], within[3] - within[1]
    width, height = min(across, down * aspect), min(down, across / aspect)
    left, top = within[0] + (across - width) * anchor[0], within[1] + (down - height) * anchor[1]
    return left, top, left + width, top + height


def fit(within: Box, aspect: float, anchor: tuple[float, float], room: Box) -> Box:
    """The smallest box of that aspect whose `room` contains all of `within`. It may reach beyond the photo.

    `room` is the area inside the frame's padding, in fractions of the frame.
    """
    across, down = within[2] - within[0], within[3] - within[1]
    width = max(across / (room[2] - room[0]), down / (room[3] - room[1]) * aspect)
    height = width / aspect
    left = within[0] - room[0] * width - ((room[2] - room[0]) * width - across) * anchor[0]
    top = within[1] - room[1] * height - ((room[3] - room[1]) * height - down) * anchor[1]
    return left, top, left + width, top + height


def fit_in_window(
    within: Box, aspect: float, anchor: tuple[float, float], room: Box, drawn: Points, seen: NDArray[np.bool_]
) -> Box | None:
    """Like `fit`, but shrinks the picture until all of it is visible. None if that fails.

    `drawn` holds sample points on the picture's non-transparent pixels. Each must land in a `seen` cell.
    """
    # Drop the cells on the edge of the visible area, since they may be only partly visible.
    seen = np.asarray(sliding_window_view(np.pad(seen, 1, constant_values=True), (3, 3)).all(axis=(2, 3)))
    if not seen.any():
        return None
    cells, (rows, columns) = len(seen), np.nonzero(seen)
    start = np.maximum(np.array([columns.min(), rows.min()]) / cells, room[:2])
    end = np.minimum((np.array([columns.max(), rows.max()]) + 1) / cells, room[2:])
    for inset in np.arange(0, (1 - _LEAST_FITTED) / 2, 0.005) if (start < end).all() else ():
        (left, top), (right, bottom) = (start + inset * (end - start)).tolist(), (end - inset * (end - start)).tolist()
        part = fit(within, aspect, anchor, (left, top, right, bottom))
        x, y = np.clip((on_frame(drawn, part) * cells).astype(int), 0, cells - 1).T
        if seen[y, x].all():
            return part
    return None


def on_frame(points: Points, part: Box) -> Points:
    """Convert points from fractions of the photo to fractions of the frame, which shows the photo's box `part`."""
    return (points - part[:2]) / (part[2] - part[0], part[3] - part[1])


def cells_of(within: Box, part: Box, cells: int) -> NDArray[np.bool_]:
    """The cells of the frame's grid that `within` touches."""
    start, end = on_frame(np.array([within[:2], within[2:]]), part) * cells
    steps = np.arange(cells)
    return np.outer((steps + 1 > start[1]) & (steps < end[1]), (steps + 1 > start[0]) & (steps < end[0]))


def around_faces(usual: Box, faces: Sequence[Box], seen: NDArray[np.bool_]) -> Box:
    """The widest crop that shows every face whole and near the middle, or else the crop that keeps the most faces."""
    if not faces or not seen.any():
        return usual
    rows, columns = np.nonzero(seen)
    # Faces look best a little above the middle of what is seen.
    middle = np.array([columns.mean() + 0.5, rows.mean() + 0.5]) / len(seen) - (0, 0.06)
    spread = np.array(faces)
    centre = (spread[:, :2].min(0) + spread[:, 2:].max(0)) / 2
    best, best_rank = usual, -np.inf
    for zoom in _ZOOMS:
        size = np.array([usual[2] - usual[0], usual[3] - usual[1]]) / zoom
        starts = np.unique(
            np.stack(np.meshgrid(_POSITIONS, _POSITIONS), -1).reshape(-1, 2) * (1 - size).round(6), axis=0
        )
        shares = np.array([_shares(face, starts, size, seen) for face in faces])
        # Leaving a face out costs less than cutting one.
        kept = (shares >= _INSIDE).sum(0) - 0.5 * is_cut(shares).sum(0) + 0.4 * shares.mean(0)
        ranks = 10 * kept - 2 * (zoom - 1) - 0.2 * np.hypot(*((centre - starts) / size - middle).T)
        if ranks.max() > best_rank:
            (left, top), best_rank = starts[ranks.argmax()], ranks.max()
            best = (float(left), float(top), float(left + size[0]), float(top + size[1]))
    return best


def visible_shares(part: Box, faces: Sequence[Box], seen: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The share of each face that is seen."""
    start, size = np.array([part[:2]]), np.array([part[2] - part[0], part[3] - part[1]])
    return np.array([_shares(face, start, size, seen)[0] for face in faces])


def is_cut(shares: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (shares > ANY_OF_FACE) & (shares < WHOLE_FACE)


def _shares(
    face: Box, starts: NDArray[np.float64], size: NDArray[np.float64], seen: NDArray[np.bool_]
) -> NDArray[np.float64]:
    points = np.array(face[:2]) + (0.01 + 0.98 * _OVAL) * (face[2] - face[0], face[3] - face[1])
    cells = np.clip(np.floor((points[None] - starts[:, None]) / size * len(seen)).astype(int) + 1, 0, len(seen) + 1)
    return np.asarray(np.pad(seen, 1)[cells[..., 1], cells[..., 0]].mean(1))
