"""Decides which inks print a colour of the scene."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from backroom.composition.models.design import Ink, Print
from backroom.composition.rendering.output import print_colours
from backroom.composition.scene import colours

Rgb = tuple[int, int, int]
Amounts = tuple[float, ...]  # of each component of a colour space, from 0 to 1


@dataclass(frozen=True)
class Mix:
    """How one colour is printed. The number of `amounts` tells their space: grey, sRGB or CMYK."""

    amounts: Amounts  # for a spot ink, the CMYK that stands in for it on screens
    spot: str | None = None
    overprint: bool = False


CUT_CONTOUR = Mix((0, 1, 0, 0), "CutContour", overprint=True)


class Palette:
    def __init__(self, setup: Print | None, profile: bytes | None) -> None:
        self.profile, self.is_all_cmyk = profile, bool(setup and setup.all_cmyk)
        given = setup.inks if setup else {}
        self.inks = {_rgb_of(colour): self._declared(_rgb_of(colour), ink) for colour, ink in given.items()}

    def mix(self, colour: Rgb) -> Mix:
        if colour in self.inks:
            return self.inks[colour]
        if self.profile:
            return Mix(_process_inks(colour, self.profile))
        return Mix((colour[1] / 255,) if len(set(colour)) == 1 else tuple(part / 255 for part in colour))

    def is_black(self, colour: Rgb) -> bool:
        """Whether small text in this colour overprints."""
        return bool(self.profile) and colour not in self.inks and print_colours.is_black(colour)

    def _declared(self, colour: Rgb, ink: Ink) -> Mix:
        if ink.cmyk:
            amounts = tuple(percent / 100 for percent in ink.cmyk)
        elif self.profile:
            amounts = _process_inks(colour, self.profile)
        else:
            amounts = tuple(part / 255 for part in np.asarray(_pixel(colour).convert("CMYK"))[0, 0].tolist())
        return Mix(amounts, ink.spot, ink.overprint)


def _rgb_of(colour: object) -> Rgb:
    red, green, blue, _ = (round(255 * part) for part in colours.read(colour) or (0, 0, 0, 0))
    return red, green, blue


def to_cmyk(pixels: NDArray[np.uint8], profile: bytes, is_flat: NDArray[np.bool_] | bool) -> NDArray[np.uint8]:
    """Convert rows of RGB. Where `is_flat`, the pixels are not from a photo, and neutral ones get black ink alone."""
    inked = np.array(print_colours.to_cmyk(Image.fromarray(pixels), profile))
    if np.any(is_flat):
        is_grey = print_colours.are_neutral(pixels) & is_flat
        inked[is_grey] = 0
        inked[is_grey, 3] = print_colours.black_ink_for_greys(profile)[pixels[is_grey, 1]]
    return inked


@functools.lru_cache(1024)
def _process_inks(colour: Rgb, profile: bytes) -> Amounts:
    return tuple(part / 255 for part in to_cmyk(np.array([[colour]], np.uint8), profile, True)[0, 0].tolist())


def _pixel(colour: Rgb) -> Image.Image:
    return Image.new("RGB", (1, 1), colour)
