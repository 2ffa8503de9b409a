"""The native engine's entry point: draws a page's elements in order, with their layers, clips and masks."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

import cv2
import numpy as np
import skia
from PIL import Image

from backroom.backbone.errors import EngineFailed
from backroom.backbone.monitoring.logs import logger
from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.engines.drawing import Drawing
from backroom.composition.rendering.engines.native import paints, shapes
from backroom.composition.rendering.engines.native.figures import Figure
from backroom.composition.rendering.engines.native.surfaces import Surface
from backroom.composition.scene import geometry

Zoom = tuple[float, float]
_BRIGHTNESS_AS_ALPHA = skia.ColorFilters.Matrix([0] * 15 + [0.299, 0.587, 0.114, 0, 0])


def draw(drawing: Drawing, seconds: float) -> Image.Image:
    pixels, ratio = np.zeros((drawing.height, drawing.width, 4), np.uint8), drawing.pixel_ratio
    with skia.Surface(pixels, skia.kRGBA_8888_ColorType, skia.kPremul_AlphaType) as canvas:
        canvas.scale(ratio, ratio)
        canvas.translate(-drawing.x, -drawing.y)
        try:
            _Painter(canvas, drawing.pictures, seconds).draw(Figure(drawing.page), (ratio, ratio))
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError, cv2.error) as error:
            # A retry would fail the same way, but Chromium may be able to draw the scene.
            logger.exception("the native engine raised")
            raise EngineFailed("render_failed", f"native could not draw the scene: {type(error).__name__}") from error
    if pixels.view("<u4").min() >> 24 == 255:
        return Bitmap(pixels, True).image
    return Image.frombytes("RGBA", (drawing.width, drawing.height), pixels.data, "raw", "RGBa")


class _Painter:
    def __init__(self, canvas: skia.Canvas, pictures: dict[str, Bitmap], seconds: float) -> None:
        self._canvas, self._pictures = canvas, pictures
        self._seconds, self._started = seconds, time.monotonic()

    def draw(self, figure: Figure, zoom: Zoom) -> None:
        if time.monotonic() > self._started + self._seconds:
            raise EngineFailed("timeout", f"native did not finish within {self._seconds:g} s")
        canvas, node = self._canvas, figure.node
        if not figure.is_visible:
            return
        with skia.AutoCanvasRestore(canvas):
            canvas.concat(figure.matrix)
            if canvas.quickReject(figure.reach.makeOutset(1, 1)):
                return
            across, down = geometry.scale_of(node)
            zoom = (abs(zoom[0] * across), abs(zoom[1] * down))
            has_layer = (
                node["opacity"] < 1 or _blends(figure) or any(each.node.get("eraser") for each in figure.children)
            )
            if has_layer:
                bounds = figure.reach.makeOutset(1 / zoom[0], 1 / zoom[1])
                canvas.saveLayer(bounds, skia.Paint(Alphaf=node["opacity"], BlendMode=_blend(figure)))
            if figure.is_group:
                self._draw_children(figure, zoom)
            else:
                self._draw_shape(figure, zoom, has_layer=has_layer)

    def _draw_shape(self, figure: Figure, zoom: Zoom, *, has_layer: bool) -> None:
        surface, node = Surface(self._canvas, figure, zoom, self._pictures), figure.node
        surface.paint_under_children()
        clips = node.get("overflow") == "hide" and (
            node.get("cornerRadius") or figure.inner_shadows or not figure.box.contains(figure.children_reach)
        )
        # A box's stroke lies over its children only where Leafer has to clip them or to use a layer.
        if not (clips or has_layer):
            surface.paint_over_children()
        with skia.AutoCanvasRestore(self._canvas):
            if clips and figure.children:
                self._clip(figure.path)
            self._draw_children(figure, zoom)
        if clips or has_layer:
            surface.paint_over_children()

    def _clip(self, path: skia.Path) -> None:
        """Clip to `path`, unless that hides nothing: an antialiased clip prevents the fast copying of pictures."""
        shown, to_own = skia.Rect(self._canvas.getDeviceClipBounds()).makeInset(0.01, 0.01), skia.Matrix()
        if not (
            self._canvas.getTotalMatrix().invert(to_own) and path.conservativelyContainsRect(to_own.mapRect(shown))
        ):
            self._canvas.clipPath(path, True)

    def _draw_children(self, parent: Figure, zoom: Zoom) -> None:
        """Draw the children in order. A mask applies to its later siblings, up to the next mask."""
        starts = [at for at, child in enumerate(parent.children) if child.node.get("mask")]
        for child in parent.children[: starts[0] if starts else None]:
            self.draw(child, zoom)
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            self._draw_masked(parent.children[start], parent.children[start + 1 : end], zoom)

    def _draw_masked(self, mask: Figure, masked: Sequence[Figure], zoom: Zoom) -> None:
        kind, opacity = str(mask.node["mask"]), mask.node["opacity"]
        if kind.startswith("clipping"):  # a clipping mask is also drawn itself
            self.draw(mask, zoom)
        # A child with a blend mode blends with the backdrop, so it is masked in a layer of its own.
        is_by_itself = opacity == 1 and not kind.endswith("path")
        for blending, run in groupby(masked, lambda child: is_by_itself and _blends(child) and child):
            blend = _blend(blending) if isinstance(blending, Figure) else skia.BlendMode.kSrcOver
            with self._clipped_by(mask) if kind.endswith("path") else self._faded_by(mask, blend, zoom):
                for child in run:
                    self.draw(child, zoom)

    @contextmanager
    def _clipped_by(self, mask: Figure) -> Iterator[None]:
        with skia.AutoCanvasRestore(self._canvas):
            self._clip(shapes.transformed(mask.path, mask.matrix))
            if mask.node["opacity"] < 1:
                self._canvas.saveLayer(None, skia.Paint(Alphaf=mask.node["opacity"]))
            yield

    @contextmanager
    def _faded_by(self, mask: Figure, blend: skia.BlendMode, zoom: Zoom) -> Iterator[None]:
        canvas, is_grey = self._canvas, mask.node["mask"] == "grayscale"
        with skia.AutoCanvasRestore(canvas):
            canvas.clipRect(mask.matrix.mapRect(mask.reach).makeOutset(1 / zoom[0], 1 / zoom[1]))
            canvas.saveLayer(None, skia.Paint(BlendMode=blend))
            yield
            keeping = skia.Paint(BlendMode=skia.BlendMode.kDstIn)
            if is_grey:
                keeping.setColorFilter(_BRIGHTNESS_AS_ALPHA)
            canvas.saveLayer(None, keeping)
            if is_grey:
                canvas.clear(skia.ColorBLACK)
                canvas.saveLayer()
            self.draw(mask, zoom)


def _blends(figure: Figure) -> bool:
    return bool(figure.node.get("eraser") or figure.node.get("blendMode", "pass-through") != "pass-through")


def _blend(figure: Figure) -> skia.BlendMode:
    return skia.BlendMode.kDstOut if figure.node.get("eraser") else paints.blend_of(figure.node)
