"""Filling an outline with a picture. Skia samples a pixel in 10 ns, and copies one in a fiftieth of that."""

import cv2
import numpy as np
import skia

from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.engines.native import paints, shapes
from backroom.composition.scene.nodes import Node

_NEAR = 0.1  # pixels
_LEAST_COPIED = 40_000


def fill(canvas: skia.Canvas, path: skia.Path, paint: Node, box: skia.Rect, picture: Bitmap) -> None:
    """For a picture that is not repeated. Its edges are as sharp as its rectangle's, as a browser has them."""
    matrix, frame = paints.placement(paint, box, picture.size), skia.Rect(*picture.size)
    on_device = skia.Matrix.Concat(canvas.getTotalMatrix(), matrix)
    with skia.AutoCanvasRestore(canvas):
        to_pixels = skia.Matrix()
        if not matrix.invert(to_pixels):
            return
        if not frame.makeOutset(0.01, 0.01).contains(to_pixels.mapRect(path.computeTightBounds())):
            canvas.clipPath(shapes.transformed(skia.Path().addRect(frame), matrix), True)
        elif _can_be_copied(canvas, on_device, frame, is_cut="cut" in paint):
            target = on_device.mapRect(frame).round()
            size = (target.width(), target.height())
            if picture.size != size:
                picture = (
                    Bitmap(np.asarray(cv2.resize(picture.pixels, size)), True)
                    if picture.is_opaque
                    else picture.scaled(size)
                )
            path, matrix = (
                shapes.transformed(path, canvas.getTotalMatrix()),
                skia.Matrix.Translate(target.left(), target.top()),
            )
            canvas.resetMatrix()
            inside = _inside(path, target)
            with skia.AutoCanvasRestore(canvas):
                canvas.clipRegion(inside)
                brush = skia.Paint(BlendMode=paints.blend_of(paint), Alphaf=paint.get("opacity", 1))
                canvas.drawImage(paints.image_of(picture), target.left(), target.top(), paint=brush)
            canvas.clipRegion(inside, skia.ClipOp.kDifference)
        canvas.drawPath(path, paints.of_picture(paint, picture, skia.TileMode.kClamp, matrix))


def _can_be_copied(canvas: skia.Canvas, on_device: skia.Matrix, frame: skia.Rect, *, is_cut: bool) -> bool:
    """If it lies on whole pixels. A customer's photo, cut for this frame, is sharper for being moved onto them."""
    target, page = on_device.mapRect(frame), canvas.getBaseLayerSize()
    return bool(
        on_device.isScaleTranslate()
        and min(on_device.getScaleX(), on_device.getScaleY()) > 0
        and min(target.width(), target.height()) > 8
        and _LEAST_COPIED < target.width() * target.height() <= 2 * page.width() * page.height()
        and (is_cut or all(abs(edge - round(edge)) < _NEAR for edge in target))
    )


def _inside(path: skia.Path, within: skia.IRect) -> skia.Region:
    """The pixels that the outline covers wholly."""
    inside, rim, edge = skia.Region(), skia.Region(), skia.Path()
    skia.Paint(Style=skia.Paint.kStroke_Style, StrokeWidth=3, StrokeJoin=skia.Paint.kRound_Join).getFillPath(
        skia.Path(path).close(), edge
    )
    inside.setPath(path, skia.Region(within))
    rim.setPath(edge, skia.Region(within))
    inside.op(rim, skia.Region.kDifference_Op)
    return inside
