"""`voice`: six spoken digits over noise, each at a random speed and volume."""

import functools
import io
import string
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
from backroom.captcha.rules.media import VOICE_FILE
from backroom.captcha.rules.solutions import VoiceSolution

Sound = NDArray[np.float32]
Pack = Mapping[str, Sequence[Sound]]  # a voice pack: maps each digit to its recordings

RATE = 16_000  # samples a second
_MIN_CLIP_SECONDS, _MAX_CLIP_SECONDS = 0.08, 3
_VOICES = {"zh": "cmn", "en": "en-us", "pt": "pt-br"}  # espeak-ng's names, where they differ from ours
_VARIANTS = ("", "+m3", "+f2", "+m7")
# The words to speak for 0 to 9, in languages where espeak-ng's own readings of the digits sound too much alike.
_WORDS = {"ja": "ぜろ いち に さん よん ご ろく なな はち きゅう", "ko": "공 하나 둘 셋 넷 다섯 여섯 일곱 여덟 아홉"}


def speak(pack: Pack, lang: str, random: Random) -> GeneratedChallenge:
    digits = "".join(random.choices(sorted(pack), k=6))
    parts = [_pause(1.2)]  # so that a screen reader does not talk over the first digit
    for digit in digits:
        parts.append(_at_varying_speed(random.choice(pack[digit]), random) * random.uniform(0.6, 0.9))
        parts.append(_pause(random.uniform(0.4, 0.8)))
    sound = np.concatenate(parts)
    white_noise = np.random.default_rng(random.getrandbits(64)).standard_normal(len(sound), np.float32)
    soft_noise = np.convolve(white_noise, np.ones(6) / 6, "same")
    media = {VOICE_FILE: _encode_mp3(sound + 0.02 * soft_noise)}
    return GeneratedChallenge(phrases.prompt(lang, "voice"), VoiceSolution(digits=digits), media)


def _encode_mp3(sound: NDArray[np.floating]) -> bytes:
    encoder = lameenc.Encoder()
    encoder.set_in_sample_rate(RATE)
    encoder.set_channels(1)
    encoder.set_bit_rate(32)
    encoder.set_quality(7)
    samples = (np.clip(sound, -1, 1) * 32_000).astype("<i2").tobytes()
    return bytes(encoder.encode(samples) + encoder.flush())


def read_clip(data: bytes, name: str) -> Sound:
    """Decode to mono at `RATE` and full volume, and trim the silence around it."""
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            max_frames = 10 * min(rate, 192_000)  # ten seconds; the cap bounds the memory for an absurd rate
            sound = file.read(max_frames, "float32", always_2d=True).mean(1)
    except soundfile.LibsndfileError as error:
        raise Permanent("unreadable", f"the clip {name} is no WAV, MP3, FLAC or Ogg file") from error
    peak = float(np.abs(sound).max(initial=0))
    loud = np.flatnonzero(np.abs(sound) > 0.03 * peak)
    if not 0.01 <= peak < np.inf or loud[-1] - loud[0] < _MIN_CLIP_SECONDS * rate:
        raise Permanent("silent_clip", f"the clip {name} is silent")
    if loud[-1] - loud[0] > _MAX_CLIP_SECONDS * rate:
        raise Permanent("too_large", f"the clip {name} is longer than {_MAX_CLIP_SECONDS} s")
    margin = rate // 50
    sound = sound[max(0, loud[0] - margin) : loud[-1] + margin] / peak
    count = round(len(sound) * RATE / rate)
    return np.asarray(np.fft.irfft(np.fft.rfft(sound), count) * count / len(sound), np.float32)  # resampled


@functools.cache
def synthetic_pack(lang: str) -> Pack:
    """Each digit in four of espeak-ng's voices."""
    words = _WORDS[lang].split() if lang in _WORDS else string.digits

    def synthesise(digit: str, variant: str) -> Sound:
        command = ["espeak-ng", "--stdout", "-s", "125", "-v", _VOICES.get(lang, lang) + variant, words[int(digit)]]
        try:
            return read_clip(subprocess.run(command, capture_output=True, check=True).stdout, f"{lang}-{digit}")
        except (OSError, subprocess.CalledProcessError) as error:
            raise Permanent("missing_clip", f"espeak-ng did not make the clip {lang}-{digit}") from error

    return {digit: [synthesise(digit, variant) for variant in _VARIANTS] for digit in string.digits}


def _at_varying_speed(sound: Sound, random: Random) -> Sound:
    """The sound, played faster or slower at a drifting speed, so that a program cannot match it to the known clip."""
    pace = 1 + random.choice((-1, 1)) * random.uniform(0.14, 0.24)
    speeds = np.interp(
        np.linspace(0, 6, 2 * len(sound)), range(7), [pace + random.uniform(-0.08, 0.08) for _ in range(7)]
    )
    positions = np.cumsum(speeds)
    return np.asarray(np.interp(positions[positions < len(sound)], np.arange(len(sound)), sound), np.float32)


def _pause(seconds: float) -> Sound:
    return np.zeros(round(seconds * RATE), np.float32)
