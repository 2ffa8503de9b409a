"""Simple solvers, two for each type. They know our fonts, symbols and clips, and nothing in them is trained."""

import io
import itertools
from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
import soundfile

from backroom.captcha.generators import clicks, glyphs, puzzles, spatial, voice
from backroom.captcha.generators.pictures import GeneratedChallenge
from backroom.captcha.rules.media import HEIGHT, WIDTH
from backroom.captcha.rules.phrases import PHRASES
from backroom.captcha.rules.solutions import Answer, Click

Picture = np.ndarray
View = Callable[[Picture], Picture]


def read(challenge: GeneratedChallenge, name: str = "640.jpg", how: int = cv2.IMREAD_GRAYSCALE) -> Picture:
    return cv2.imdecode(np.frombuffer(challenge.media[name], np.uint8), how)


def shades(picture: Picture) -> Picture:
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 1.2)


def edges(picture: Picture) -> Picture:
    return cv2.GaussianBlur(cv2.Canny(picture, 120, 300).astype(np.float32), (0, 0), 2)


def search(
    scene: Picture, shapes: Sequence[Picture], view: View, turns: Sequence[int], sizes: Sequence[float]
) -> tuple[float, Click]:
    """The best match of any shape, light or dark, at any turn and size. `scene` is at half size."""
    best = (-1.0, Click(x=0, y=0))
    for shape, turn, size in itertools.product(shapes, turns, sizes):
        height, width = shape.shape
        frame = (int(width * size) + 16, int(height * size) + 16)
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, size)
        matrix[:, 2] += (frame[0] - width) / 2, (frame[1] - height) / 2
        template = halved(view(cv2.warpAffine(shape, matrix, frame)))
        scores = cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = cv2.minMaxLoc(np.abs(scores) if view is shades else scores)
        if score > best[0]:
            best = score, Click(x=(2 * x + frame[0] / 2) / WIDTH, y=(2 * y + frame[1] / 2) / HEIGHT)
    return best


def halved(picture: Picture) -> Picture:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def sized(shape: Picture, side: int = 66) -> Picture:
    return cv2.resize(shape, None, fx=side / max(shape.shape), fy=side / max(shape.shape), interpolation=cv2.INTER_AREA)


def fonts(text: str) -> list[Picture]:
    return [np.asarray(glyphs.mask(text, face)) for face in glyphs.faces("en")]


def click_text(view: View, challenge: GeneratedChallenge) -> Answer:
    scene = halved(view(read(challenge)))
    asked = challenge.prompt.rpartition(":")[2].split()
    return [search(scene, list(map(sized, fonts(each))), view, range(-30, 31, 15), [1])[1] for each in asked]


def click_icon(view: View, challenge: GeneratedChallenge) -> Answer:
    scene, strip = halved(view(read(challenge))), 255 - read(challenge, "640.png")
    asked = (
        each[y : y + h, x : x + w]
        for each in np.hsplit(strip, strip.shape[1] // 72)
        for x, y, w, h in [cv2.boundingRect(each)]
    )
    return [search(scene, [sized(each)], view, range(-30, 31, 10), [0.9, 1.1])[1] for each in asked]


def word_order(view: View, challenge: GeneratedChallenge) -> Answer:
    scene = halved(view(read(challenge)))
    found = [search(scene, fonts(word), view, (-10, 0, 10), [0.7]) for word in PHRASES["en"]["numbers"]]
    return [found[index][1] for index in sorted(sorted(range(9), key=lambda index: found[index][0])[-clicks.WORDS :])]


def solids(view: View, challenge: GeneratedChallenge) -> Answer:
    scene, kind = halved(view(read(challenge))), PHRASES["en"]["shapes"].index(challenge.prompt.split()[-1])
    found = [search(scene, [np.asarray(spatial._solid(kind, size)[1])], view, [0], [1])[1] for size in spatial._SIZES]
    ranked = found if "smallest" in challenge.prompt else sorted(found, key=lambda click: click.x)
    return [ranked[0], ranked[-1]]


def slider(view: View, challenge: GeneratedChallenge) -> Answer:
    outline = read(challenge, "640.png", cv2.IMREAD_UNCHANGED)[..., 3]
    scores = cv2.matchTemplate(view(read(challenge)), view(outline), cv2.TM_CCOEFF_NORMED)[0]
    return [Click(x=(np.abs(scores).argmax() + puzzles.PIECE / 2) / WIDTH)]


def swap(cost: Callable[[np.ndarray], float], challenge: GeneratedChallenge) -> Answer:
    picture, side = read(challenge, how=cv2.IMREAD_COLOR).astype(np.float32), puzzles.TILE
    places = list(itertools.product(range(WIDTH // side), range(HEIGHT // side)))

    def seams(pair: tuple[tuple[int, int], ...]) -> float:
        source = dict(zip(pair, pair[::-1], strict=True))
        tiles = {
            at: picture[y * side + 3 : (y + 1) * side - 3, x * side + 3 : (x + 1) * side - 3]
            for at in places
            for x, y in [source.get(at, at)]
        }
        beside = (tiles[x, y][:, -1] - tiles[x + 1, y][:, 0] for x, y in places if (x + 1, y) in tiles)
        above = (tiles[x, y][-1] - tiles[x, y + 1][0] for x, y in places if (x, y + 1) in tiles)
        return sum(map(cost, (*beside, *above)))

    return [
        Click(x=(x + 0.5) * side / WIDTH, y=(y + 0.5) * side / HEIGHT)
        for x, y in min(itertools.combinations(places, 2), key=seams)
    ]


def waveform(sound: np.ndarray) -> Picture:
    return sound[::2].astype(np.float32)[None]


def spectrogram(sound: np.ndarray) -> Picture:
    frames = np.lib.stride_tricks.sliding_window_view(sound, 256)[::128] * np.hanning(256)
    return np.log(0.3 + np.abs(np.fft.rfft(frames))[:, :64]).T.astype(np.float32)


def listen(view: View, challenge: GeneratedChallenge) -> Answer:
    """A matched filter with every clip, and the six best places."""
    sound = soundfile.read(io.BytesIO(challenge.media["voice.mp3"]))[0]
    scene, peaks = view(sound), []
    for digit, clips in voice.synthetic_pack("en").items():
        for template in map(view, clips):
            scores = cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED)[0]
            for part in np.array_split(np.arange(len(scores)), 60):
                at = part[scores[part].argmax()]
                peaks.append(
                    (scores[at], (at + template.shape[1] / 2) / scene.shape[1] * len(sound) / voice.RATE, digit)
                )
    heard: list[tuple[float, str]] = []
    for _, second, digit in sorted(peaks, reverse=True):
        if len(heard) < 6 and all(abs(second - other) > 0.6 for other, _ in heard):
            heard.append((second, digit))
    return "".join(digit for _, digit in sorted(heard))


SOLVERS = {
    **{
        type: {f"templates on {view.__name__}": partial(solve, view) for view in (shades, edges)}
        for type, solve in (
            ("click_text", click_text),
            ("click_icon", click_icon),
            ("word_order", word_order),
            ("spatial", solids),
            ("slider", slider),
        )
    },
    "swap": {
        "mean step at the seams": partial(swap, lambda step: np.abs(step).mean()),
        "broken share of the seams": partial(swap, lambda step: (np.abs(step).max(1) > 20).mean()),
    },
    "voice": {f"matched filter on the {view.__name__}": partial(listen, view) for view in (waveform, spectrogram)},
}
