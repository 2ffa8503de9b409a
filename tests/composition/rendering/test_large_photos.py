"""A picture that is read in strips looks as it does when it is decoded whole."""

import random
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.composition.rendering.photos.decoding import Photo

BOX = (0.1, 0.25, 0.6, 0.75)


def picture(mode="RGB"):
    """Smooth, and different in every corner."""
    y, x = np.mgrid[:400, :600]
    if mode == "I;16":
        return Image.fromarray((x * 60 + y * 70).astype(np.uint16))
    bands = np.dstack([x * 0.4, y * 0.6, 250 - x * 0.4, 100 + y * 0.3]).astype(np.uint8)
    image = Image.frombytes("CMYK" if mode == "CMYK" else "RGBA", (600, 400), bands.tobytes())
    return image.convert("RGB").convert(mode, dither=Image.Dither.NONE) if mode in ("P", "1") else image.convert(mode)


def swapped_profile():
    """One that is not sRGB: red and blue have changed places."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    return profile.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))


def turned(orientation):
    (exif := Image.Exif())[274] = orientation
    return {"exif": exif}


@pytest.fixture
def all_large(monkeypatch):
    return lambda: monkeypatch.setattr(limits, "COSTLY_PHOTO_PIXELS", 1000)


def difference(one, other):
    assert (one.size, one.is_opaque) == (other.size, other.is_opaque)
    return np.abs(one.premultiplied.astype(int) - other.premultiplied).mean()


KINDS = [("png", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P", "1", "I;16")]
KINDS += [("png", "P", {"transparency": 0}), ("png", "RGB", {"transparency": (0, 0, 250)})]
KINDS += [("jpeg", mode, {"progressive": scans}) for mode in ("RGB", "L", "CMYK") for scans in (False, True)]
KINDS += [("tiff", mode, {"compression": "tiff_lzw"}) for mode in ("RGB", "RGBA", "LA", "CMYK", "P", "1", "I;16")]
KINDS += [("tiff", "RGB", {"compression": "jpeg"})]
KINDS += [(form, "RGB", turned(number)) for form in ("png", "jpeg", "tiff") for number in range(2, 9)]
KINDS += [(form, "RGB", {"icc_profile": swapped_profile()}) for form in ("png", "jpeg", "tiff")]


@pytest.mark.parametrize(("form", "mode", "options"), KINDS)
def test_strips_give_the_colours_and_the_part_that_whole_decoding_gives(tmp_path, all_large, form, mode, options):
    picture(mode).save(path := tmp_path / "a", form, **options)
    sizes = [(60, 40), (90, 700), (900, 600)]
    whole = [Photo(path, "a").part(BOX, size) for size in sizes]
    all_large()
    for expected in whole:
        assert difference(Photo(path, "a").part(BOX, expected.size), expected) < 2


def test_a_profile_is_applied_to_strips(tmp_path, all_large):
    Image.new("RGB", (99, 99), (255, 0, 0)).save(path := tmp_path / "a", "png", icc_profile=swapped_profile())
    all_large()
    assert Photo(path, "a").overview(0.5).pixels[9, 9].tolist() == pytest.approx([0, 0, 255, 255], abs=3)


def test_a_pngs_orientation_may_follow_its_pixels(tmp_path):
    picture().save(path := tmp_path / "a", "png")
    data, chunk = path.read_bytes(), b"eXIf" + turned(6)["exif"].tobytes()[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(data[:-12] + chunk + data[-12:])
    assert Photo(path, "a").size == Photo(path, "a").overview(1).size == (400, 600)


def test_strips_give_no_moire_and_no_fringe_of_a_transparent_colour(tmp_path, all_large):
    stripes = np.tile(np.array([[0, 0, 255, 255], [255, 0, 0, 0]], np.uint8), (500, 250, 1))
    Image.fromarray(stripes).save(path := tmp_path / "a", "png")
    all_large()
    pixels = Photo(path, "a").part((0, 0, 1, 1), (97, 97)).pixels[3:-3, 3:-3]
    assert np.abs(pixels - np.array([0, 0, 255, 128])).max() <= 6


@pytest.mark.parametrize("form", ["png", "jpeg", "tiff"])
@pytest.mark.parametrize("kept", [0.5, 0.98])
def test_a_large_picture_that_is_cut_off_is_refused(tmp_path, all_large, form, kept):
    Image.frombytes("RGB", (300, 300), random.Random(1).randbytes(270_000)).save(path := tmp_path / "a", form)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    all_large()
    with pytest.raises(Permanent) as refused:
        Photo(path, "a").overview(0.1)
    assert refused.value.code == "unreadable"


@pytest.mark.parametrize(
    ("form", "options", "named"),
    [
        ("webp", {}, "a WebP"),
        ("avif", {"speed": 10}, "an AVIF"),
        ("gif", {}, "a GIF"),
        ("bmp", {}, "a BMP"),
        ("jpeg", {"progressive": True}, "a progressive JPEG"),
    ],
)
def test_what_has_no_strips_is_refused_past_its_lower_limit(tmp_path, monkeypatch, form, options, named):
    picture().save(path := tmp_path / "a", form, **options)
    for limit in ("COSTLY_PHOTO_PIXELS", "WHOLE_PHOTO_PIXELS", "PROGRESSIVE_JPEG_SAMPLES"):
        monkeypatch.setattr(limits, limit, 200_000)
    with pytest.raises(Permanent) as refused:
        Photo(path, "photo")
    assert refused.value.code == "too_large"
    assert refused.value.detail.startswith(f"photo is {named} of more than")


@pytest.mark.parametrize("size", [(limits.PHOTO_SIDE + 1, 1), (1, limits.PHOTO_SIDE + 1)])
def test_a_very_long_picture_is_refused(tmp_path, size):
    Image.new("L", size).save(path := tmp_path / "a", "png")
    with pytest.raises(Permanent) as refused:
        Photo(path, "a")
    assert refused.value.code == "too_large"
