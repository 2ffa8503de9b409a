"""Generates a challenge of any type, from the built-in or the uploaded media."""

from random import Random

from backroom.captcha.generators import clicks, puzzles, spatial, voice
from backroom.captcha.generators.backgrounds import Backgrounds
from backroom.captcha.generators.pictures import GeneratedChallenge
from backroom.captcha.rules.media import StockedType

# Each takes a background that it may draw on, a language and a source of randomness.
_PICTURE_GENERATORS = {
    "click_text": clicks.click_text,
    "click_icon": clicks.click_icon,
    "word_order": clicks.word_order,
    "spatial": spatial.spatial,
    "slider": puzzles.slider,
    "swap": puzzles.swap,
}


class Generator:
    def __init__(self) -> None:
        self.backgrounds = Backgrounds()
        self.recorded_voices: dict[str, voice.Pack] = {}  # by language

    def generate(self, type: StockedType, lang: str, group: int, random: Random) -> GeneratedChallenge:
        if type == "voice":
            return voice.speak(self.recorded_voices.get(lang) or voice.synthetic_pack(lang), lang, random)
        return _PICTURE_GENERATORS[type](self.backgrounds.pick(group, random), lang, random)
