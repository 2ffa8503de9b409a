"""The pictures that challenges are drawn on: built-in scenes, or uploaded ones."""

import contextlib
import io
from collections.abc import Sequence
from pathlib import Path
from random import Random

from PIL import Image, ImageCms, ImageOps, ImageStat

from backroom.backbone.errors import Permanent
from backroom.captcha.generators import scenes
from backroom.captcha.generators.scenes import SIZE
from backroom.captcha.rules.media import GROUPS, HEIGHT, WIDTH

_USES_PER_SCENE = 100  # a background group's scene is drawn anew after this many challenges
_MAX_UPLOAD_PIXELS = 50_000_000
# An uploaded picture is cut into ten tiles of this size. At least _MIN_DETAILED_TILES of them must have detail.
_TILE_WIDTH, _TILE_HEIGHT, _MIN_DETAILED_TILES = 160, 200, 7


class Backgrounds:
    def __init__(self) -> None:
        self.uploaded: Sequence[Image.Image] = ()
        # Maps a background group to its current scene and that scene's remaining uses.
        self._scenes: dict[int, tuple[Image.Image, int]] = {}

    def pick(self, group: int, random: Random) -> Image.Image:
        """A random part of one of the group's backgrounds, at the size of a challenge."""
        background = self._upload(group, random) if self.uploaded else self._scene(group, random)
        left, top = random.randint(0, SIZE[0] - WIDTH), random.randint(0, SIZE[1] - HEIGHT)
        return background.crop((left, top, left + WIDTH, top + HEIGHT))

    def _upload(self, group: int, random: Random) -> Image.Image:
        """One of the group's uploaded pictures. With fewer uploads than groups, several groups share a picture."""
        return random.choice(self.uploaded[group::GROUPS] or [self.uploaded[group % len(self.uploaded)]])

    def _scene(self, group: int, random: Random) -> Image.Image:
        scene, uses_left = self._scenes.get(group, (None, 0))
        if scene is None or not uses_left:
            scene, uses_left = scenes.draw(group, random), _USES_PER_SCENE
        self._scenes[group] = scene, uses_left - 1
        return scene


def read_upload(path: Path) -> Image.Image:
    """The picture upright, in sRGB and at the size of a scene."""
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP", "AVIF")) as upload:
            if upload.width * upload.height > _MAX_UPLOAD_PIXELS or min(upload.size) < HEIGHT:
                detail = f"it must be at least {HEIGHT} pixels a side, and at most 50 megapixels"
                raise Permanent("invalid_background", detail)
            upload.draft(None, (2 * SIZE[0], 2 * SIZE[0]))  # a large JPEG is then decoded at a reduced size
            ImageOps.exif_transpose(upload, in_place=True)
            picture = _to_srgb(ImageOps.fit(_to_8_bits(upload), SIZE), upload.info.get("icc_profile"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise Permanent("unreadable", "it is no whole JPEG, PNG, WebP or AVIF file") from error
    return picture


def check_upload(path: Path) -> None:
    """Refuse a picture that cannot be read, or that is too plain for a puzzle."""
    picture = read_upload(path)
    tiles = [
        picture.crop((x, y, x + _TILE_WIDTH, y + _TILE_HEIGHT))
        for x in range(0, SIZE[0], _TILE_WIDTH)
        for y in range(0, SIZE[1], _TILE_HEIGHT)
    ]
    if sum(map(has_detail, tiles)) < _MIN_DETAILED_TILES:
        detail = "too much of it is plain for a puzzle; take a picture with detail all over"
        raise Permanent("invalid_background", detail)


def _to_8_bits(picture: Image.Image) -> Image.Image:
    """The picture with 8 bits a channel. Grey stays grey and CMYK stays CMYK, so its colour profile still applies."""
    if picture.mode == "I;16":  # `convert` alone would clip the levels instead of scaling them
        return picture.point(lambda level: level / 257).convert("L")
    if picture.mode in ("L", "RGB", "CMYK"):
        return picture
    return picture.convert("L" if picture.mode == "LA" else "RGB")


def _to_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):  # a broken profile is ignored, as in a browser
            srgb = ImageCms.createProfile("sRGB")
            picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB") or picture
    return picture.convert("RGB")


def has_detail(part: Image.Image) -> bool:
    return ImageStat.Stat(part.convert("L").reduce(4)).stddev[0] > 9
