"""Fills an outline with a picture. Where it can, it copies pixels, which is 50 times as fast as sampling them."""

import skia

from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.rendering.engines.native import paints, shapes
from backroom.composition.scene.nodes import Node

_NEAR = 0.1  # an edge this many pixels from a whole pixel counts as lying on it
_LEAST_COPIED = 40_000


def fill(canvas: skia.Canvas, path: skia.Path, paint: Node, box: skia.Rect, picture: Bitmap) -> None:
    """Fill `path` with a picture that is not repeated. As in a browser, its edges are as sharp as a rectangle's."""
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
            picture = picture.resized((target.width(), target.height()))
            path = shapes.transformed(path, canvas.getTotalMatrix())
            matrix = skia.Matrix.Translate(target.left(), target.top())
            canvas.resetMatrix()
            inside = _inside(path, target)
            with skia.AutoCanvasRestore(canvas):
                canvas.clipRegion(inside)
                brush = skia.Paint(BlendMode=paints.blend_of(paint), Alphaf=paint.get("opacity", 1))
                canvas.drawImage(paints.image_of(picture), target.left(), target.top(), paint=brush)
            canvas.clipRegion(inside, skia.ClipOp.kDifference)
        canvas.drawPath(path, paints.of_picture(paint, picture, skia.TileMode.kClamp, matrix))


def _can_be_copied(canvas: skia.Canvas, on_device: skia.Matrix, frame: skia.Rect, *, is_cut: bool) -> bool:
    """Whether the picture's pixels can be copied: it must be upright, of a suitable size, and lie on whole pixels.

    A customer's cropped photo (`is_cut`) may lie between pixels. It is moved onto whole ones, which makes it sharper.
    """
    target, page = on_device.mapRect(frame), canvas.getBaseLayerSize()
    return bool(
        on_device.isScaleTranslate()
        and min(on_device.getScaleX(), on_device.getScaleY()) > 0
        and min(target.width(), target.height()) > 8
        and _LEAST_COPIED < target.width() * target.height() <= 2 * page.width() * page.height()
        and (is_cut or all(abs(edge - round(edge)) < _NEAR for edge in shapes.edges(target)))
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
