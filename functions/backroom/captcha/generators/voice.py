"""`voice`: six digits from clips, each at its own pace and loudness, over noise."""

import functools
import io
import subprocess
from collections.abc import Mapping, Sequence
from random import Random

import lameenc
import numpy as np
import soundfile
from numpy.typing import NDArray

from backroom.backbone.errors import Permanent
from backroom.captcha.generators.pictures import GeneratedChallenge
from backroom.captcha.rules import phrases

Sound = NDArray[np.float32]
Pack = Mapping[str, Sequence[Sound]]  # each digit's clips

RATE = 16_000
DIGITS = "0123456789"
_VOICES = {"zh": "cmn", "en": "en-us", "pt": "pt-br"}
_VARIANTS = ("", "+m3", "+f2", "+m7")
# espeak-ng reads ASCII digits, but some of its readings are too like one another.
_WORDS = {"ja": "ぜろ いち に さん よん ご ろく なな はち きゅう", "ko": "공 하나 둘 셋 넷 다섯 여섯 일곱 여덟 아홉"}


def speak(pack: Pack, lang: str, random: Random) -> GeneratedChallenge:
    digits = "".join(random.choices(sorted(pack), k=6))
    parts = [_pause(1.2)]  # or a screen reader would talk over the first
    for digit in digits:
        parts += [
            _bent(random.choice(pack[digit]), random) * random.uniform(0.6, 0.9),
            _pause(random.uniform(0.4, 0.8)),
        ]
    sound = np.concatenate(parts)
    noise = np.convolve(
        np.random.default_rng(random.getrandbits(64)).standard_normal(len(sound), np.float32), np.ones(6) / 6, "same"
    )
    encoder = lameenc.Encoder()
    encoder.set_in_sample_rate(RATE)
    encoder.set_channels(1)
    encoder.set_bit_rate(32)
    encoder.set_quality(7)
    samples = (np.clip(sound + 0.02 * noise, -1, 1) * 32_000).astype("<i2").tobytes()
    return GeneratedChallenge(
        phrases.prompt(lang, "voice"),
        {"digits": digits},
        {"voice.mp3": bytes(encoder.encode(samples) + encoder.flush())},
    )


def clip(data: bytes, name: str) -> Sound:
    """In one channel at our rate and loudness, without the silence around it."""
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            sound, rate = (
                file.read(10 * min(file.samplerate, 192_000), "float32", always_2d=True).mean(1),
                file.samplerate,
            )
    except soundfile.LibsndfileError as error:
        raise Permanent("unreadable", f"the clip {name} is no WAV, MP3, FLAC or Ogg file") from error
    peak = float(np.abs(sound).max(initial=0))
    loud = np.flatnonzero(np.abs(sound) > 0.03 * peak)
    if not 0.01 <= peak < np.inf or loud[-1] - loud[0] < 0.08 * rate:
        raise Permanent("silent_clip", f"the clip {name} is silent")
    if loud[-1] - loud[0] > 3 * rate:
        raise Permanent("too_large", f"the clip {name} is longer than 3 s")
    sound = sound[max(0, loud[0] - rate // 50) : loud[-1] + rate // 50] / peak
    count = round(len(sound) * RATE / rate)
    return np.asarray(np.fft.irfft(np.fft.rfft(sound), count) * count / len(sound), np.float32)


@functools.cache
def synthetic(lang: str) -> Pack:
    def said(digit: str, variant: str) -> Sound:
        command = [
            "espeak-ng",
            "--stdout",
            "-s",
            "125",
            "-v",
            _VOICES.get(lang, lang) + variant,
            _WORDS.get(lang, " ".join(DIGITS)).split()[int(digit)],
        ]
        try:
            return clip(subprocess.run(command, capture_output=True, check=True).stdout, f"{lang}-{digit}")
        except (OSError, subprocess.CalledProcessError) as error:
            raise Permanent("missing_clip", f"espeak-ng did not make the clip {lang}-{digit}") from error

    return {digit: [said(digit, variant) for variant in _VARIANTS] for digit in DIGITS}


def _bent(sound: Sound, random: Random) -> Sound:
    """Well off its own speed, and drifting. Otherwise a filter that holds the clip would find it."""
    pace = 1 + random.choice((-1, 1)) * random.uniform(0.14, 0.24)
    speeds = np.interp(
        np.linspace(0, 6, 2 * len(sound)), range(7), [pace + random.uniform(-0.08, 0.08) for _ in range(7)]
    )
    places = np.cumsum(speeds)
    return np.asarray(np.interp(places[places < len(sound)], np.arange(len(sound)), sound), np.float32)


def _pause(seconds: float) -> Sound:
    return np.zeros(round(seconds * RATE), np.float32)
