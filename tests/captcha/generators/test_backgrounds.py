import numpy as np
import pytest
from PIL import Image, ImageCms

from backroom.captcha.generators import backgrounds

DARK, LIGHT = 60, 180
CHEQUERS = np.where(np.add.outer(np.arange(400) // 40, np.arange(800) // 40) % 2, LIGHT, DARK).astype(np.uint8)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def first_square(tmp_path, picture, **options):
    picture.save(path := tmp_path / "upload.png", **options)
    return backgrounds.read_upload(path).getpixel((20, 20))


def test_a_16_bit_grey_picture_keeps_its_levels(tmp_path):
    assert first_square(tmp_path, Image.fromarray(CHEQUERS.astype(np.uint16) * 257)) == (DARK, DARK, DARK)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied(tmp_path, mode):
    red_and_green_swapped = SRGB.replace(b"rXYZ", b"tXYZ").replace(b"gXYZ", b"rXYZ").replace(b"tXYZ", b"gXYZ")
    reds = Image.fromarray(np.dstack([CHEQUERS, 0 * CHEQUERS, 0 * CHEQUERS]))
    picture = reds.quantize() if mode == "P" else reds.convert(mode)
    assert first_square(tmp_path, picture, icc_profile=red_and_green_swapped) == pytest.approx((0, DARK, 0), abs=2)


@pytest.mark.parametrize("profile", [b"not a profile", SRGB])
def test_a_profile_that_is_broken_or_does_not_fit_the_picture_is_ignored(tmp_path, profile):
    assert first_square(tmp_path, Image.fromarray(CHEQUERS), icc_profile=profile) == (DARK, DARK, DARK)
