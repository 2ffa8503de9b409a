"""Random scenes of everything that the native engine draws, and both engines' pictures of a scene."""

import io
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.rendering import render
from backroom.composition.rendering.assets import AssetCache, Assets
from backroom.composition.scene.properties import BLEND_MODES
from backroom.local import project

SIDE = 256
SIDES = ["top-left", "top", "top-right", "right", "bottom-right", "bottom", "bottom-left", "left", "center"]
PATHS = [
    "M50 90C10 60 0 42 0 26 0 10 12 0 26 0 37 0 46 6 50 16 54 6 63 0 74 0 88 0 100 10 100 26 100 42 90 60 50 90Z",
    "M10 10h80v80h-80z M30 30h40v40h-40z",
    "m20 60 q30 -70 60 0 t30 10 l-20 25 s-30 10 -50 -10",
    "M10 50 A40 30 20 1 1 70 80 a15 15 0 0 0 -30 0 Z",
    [1, 5, 5, 2, 90, 20, 7, 100, 90, 50, 80, 5, 30, 70, 20, 90, 5, 60, 11],
]


def _picture(name):
    if name == "file_photo":
        image = Image.open(project.ROOT / "examples/card/lake.jpg").resize((150, 100))
    else:
        image = Image.new("RGBA", (60, 80))
        ImageDraw.Draw(image).ellipse((4, 4, 56, 76), (20, 160, 90, 255), (240, 200, 0, 140), 9)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Local(Assets):
    def __init__(self, folder, files):
        super().__init__(folder, AssetCache())
        self._files = files

    def fetch(self, source, label):
        if source not in self._files:
            (path := self._folder / source).write_bytes(_picture(source))
            return path
        return Path(self._files[source])


def work(scene, engine, folder, ratio=1, files=None, instance=None, form=None, **design):
    """With `form`, it also writes the print's file, as `folder / "print"`."""
    assets = {name.removeprefix("file_"): name for name in ("file_photo", "file_cutout", *(files or ()))}
    design = Design(scene=scene, assets=assets, **design)
    request = render.RenderRequest(design, instance or Instance(), {}, ratio, engine, 30)
    if form:
        return render.to_file(request, Local(folder, files or {}), folder, form, folder / "print")
    return render.for_print(request, Local(folder, files or {}), folder, cmyk=False)


def draw(*given, **named):
    return work(*given, **named).image.convert("RGBA")


def worst_tile(one, other):
    """The mean difference, of 255, in the worst channel of the worst 16 × 16 pixels."""
    first, second = (np.asarray(image.convert("RGBA").convert("RGBa"), np.int16) for image in (one, other))
    difference = Image.fromarray(np.abs(first - second).max(axis=2).astype(np.uint8))
    return difference.reduce(16).getextrema()[1]


class Designer(Random):
    def page(self):
        children = [self.element(0) for _ in range(self.randint(2, 4))]
        return {"tag": "Frame", "width": SIDE, "height": SIDE, "children": children} | self.maybe(
            0.7, fill=self.colour()
        )

    def maybe(self, chance, **properties):
        return properties if self.random() < chance else {}

    def between(self, low, high):
        return round(self.uniform(low, high), self.choice([0, 0, 2]))

    def colour(self):
        red, green, blue = self.randbytes(3)
        forms = [f"#{red:02x}{green:02x}{blue:02x}"] * 3 + [
            f"rgba({red}, {green}, {blue}, 0.6)",
            f"hsl({red}, 70%, 45%)",
        ]
        return self.choice([*forms, "tomato", f"#{red:02x}{green:02x}{blue:02x}a0"])

    def anchor(self):
        return self.choice([*SIDES, {"type": "percent", "x": 0.3, "y": 0.6}, {"x": 20, "y": 35}])

    def paint(self, kinds):
        kind = self.choice(kinds)
        paint = {"type": kind} | self.maybe(0.15, opacity=0.6)
        if kind == "solid":
            return paint | {"color": self.choice([self.colour(), dict(zip("rgb", self.randbytes(3), strict=True))])}
        if kind == "image":
            return paint | self.placing()
        stops = [self.colour() for _ in range(self.randint(2, 4))]
        paint["stops"] = self.choice([stops, [{"offset": round(self.random(), 2), "color": each} for each in stops]])
        paint |= self.maybe(0.5, **{"from": self.anchor()}) | self.maybe(0.5, to=self.anchor())
        return paint | self.maybe(0.3 * (kind != "linear"), stretch=1.6)

    def placing(self):
        mode = self.choice(["cover", "fit", "stretch", "clip", "normal", "repeat"])
        paint = {"url": self.choice(["photo", "photo", "cutout"]), "mode": mode} | self.maybe(0.15, padding=6)
        paint |= self.maybe(0.4, align=self.choice(SIDES)) | self.maybe(0.4, offset={"x": -12, "y": 7})
        if mode in ("clip", "normal", "repeat"):
            paint |= self.choice(
                [{}, {"scale": 0.7}, {"scale": {"x": 1.5, "y": 0.9}}, {"size": {"width": 70, "height": 60}}]
            )
        if mode in ("clip", "normal"):
            paint |= self.maybe(0.2, clipSize={"width": 80, "height": 90}) | self.maybe(0.2, skew={"x": 10, "y": 0})
        return paint | self.maybe(
            0.3 * (mode not in ("stretch", "repeat")), rotation=self.choice([90, 180, 270, -90, 20])
        )

    def paints(self, tag):
        kinds = ["solid", "linear", "image", "image", *["radial", "angular"] * (tag != "Text")]
        blended = self.paint(kinds) | self.maybe(0.3, blendMode=self.choice(BLEND_MODES))
        return self.choice(
            [self.colour(), self.colour(), self.paint(kinds), self.paint(kinds), [self.paint(kinds), blended]]
        )

    def stroke(self, tag):
        stroke = {"stroke": self.paints(tag), "strokeWidth": self.between(1, 3 if tag == "Text" else 10)}
        stroke |= self.maybe(0.6, strokeAlign=self.choice(["center", "outside", "inside"]))
        # Not on a rectangle: Leafer leaves a stray cap outside the first corner of a rounded one.
        stroke |= self.maybe(
            0.3 * (tag not in ("Rect", "Image", "Box", "Frame")), strokeCap=self.choice(["round", "square"])
        )
        stroke |= self.maybe(0.3, strokeJoin=self.choice(["round", "bevel"]))
        return stroke | self.maybe(
            0.25 * (tag != "Text"), dashPattern=self.choice([[12, 8], [9], [14, 5, 3, 5]]), dashOffset=3
        )

    def shadow(self):
        shadow = {
            "x": self.between(-9, 9),
            "y": self.between(-9, 9),
            "blur": self.between(0, 20),
            "color": self.colour(),
        }
        return shadow | self.maybe(0.3, spread=self.between(-3, 6)) | self.maybe(0.2, box=True)

    def points(self):
        points = [self.between(0, 130) for _ in range(2 * self.randint(3, 5))]
        bend = self.choice([{}, {"curve": True}, {"curve": 0.3}, {"cornerRadius": 12}])
        return {"points": points} | bend | self.maybe(0.3, closed=self.random() < 0.5)

    def form(self, tag, depth):
        size = {"width": self.between(50, 150), "height": self.between(50, 150)}
        radius = self.maybe(0.5, cornerRadius=self.choice([12, 200, [0, 30], [5, 20, 40], [30, 0, 12, 50]]))
        if tag in ("Group", "Box", "Frame"):
            own = {} if tag == "Group" else size | radius | self.maybe(0.4, overflow=self.choice(["hide", "show"]))
            return own | {"children": [self.element(depth + 1) for _ in range(self.randint(1, 3))]}
        turned = self.maybe(0.4, startAngle=self.between(-180, 180))
        words = {"text": self.choice(["Wish you\nwere here", "山海之间", "مرحبا Mei 🎉"]), "fontFamily": "Noto Sans"}
        return {
            "Rect": size | radius,
            "Image": size | radius | {"url": self.choice(["photo", "cutout"])},
            "Ellipse": size
            | turned
            | self.maybe(0.4, endAngle=self.between(-180, 180))
            | self.maybe(0.4, innerRadius=self.choice([0.5, 1]))
            | self.maybe(0.3, closed=False),
            "Polygon": self.choice(
                [size | turned | {"sides": self.randint(3, 8)} | self.maybe(0.4, cornerRadius=9), self.points()]
            ),
            "Star": size | turned | {"corners": self.randint(3, 8)} | self.maybe(0.5, innerRadius=0.6, cornerRadius=6),
            "Line": self.choice([{"width": size["width"]}, {"toPoint": {"x": 70, "y": 90}}, self.points()]),
            "Path": {"path": self.choice(PATHS)} | self.maybe(0.5, windingRule="evenodd"),
            "Text": words
            | {"fontSize": self.between(18, 44)}
            | self.maybe(0.3, italic=True, fontWeight="bold")
            | self.maybe(0.3, textDecoration=self.choice(["under", "delete", {"type": "under", "color": "red"}]))
            | self.maybe(0.4, width=180, textAlign="center"),
        }[tag]

    def element(self, depth):
        shapes = ["Rect", "Image", "Ellipse", "Polygon", "Star", "Line", "Path"]
        tag = self.choice([*shapes, "Text", *["Group", "Group", "Box", "Frame"] * (depth < 2)])
        reach = 40 if depth else 130
        node = {"tag": tag, "x": self.between(0, reach), "y": self.between(0, reach)} | self.form(tag, depth)
        if tag != "Group":
            node |= self.maybe(0.9 * (tag != "Image"), fill=self.paints(tag)) | self.maybe(
                0.5 + (tag == "Line"), **self.stroke(tag)
            )
            node |= self.maybe(0.2, shadow=self.choice([self.shadow(), [self.shadow(), self.shadow()]]))
            node |= self.maybe(0.1, innerShadow=self.shadow())
        node |= self.maybe(0.3, rotation=self.between(-60, 60)) | self.maybe(0.1, skewX=15, skewY=-8)
        node |= self.maybe(0.2, scaleX=self.choice([0.7, 1.3, -1]), scaleY=self.choice([0.8, 1.2]))
        node |= self.maybe(0.2, **{self.choice(["around", "origin"]): self.anchor()})
        node |= self.maybe(0.15, opacity=0.6) | self.maybe(0.15, blendMode=self.choice(BLEND_MODES))
        node |= self.maybe(0.1, zIndex=self.randint(-1, 2)) | self.maybe(0.03, visible=False)
        masks = [True, "pixel", "grayscale", "clipping", *["path", "clipping-path"] * (tag in shapes)]
        return node | (self.maybe(0.15, mask=self.choice(masks)) or self.maybe(0.04, eraser=True))
