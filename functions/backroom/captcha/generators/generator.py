"""Any type of challenge, from the built-in material or the owner's."""

from random import Random

from backroom.captcha.generators import clicks, puzzles, spatial, voice
from backroom.captcha.generators.backgrounds import Backgrounds
from backroom.captcha.generators.pictures import GeneratedChallenge

_PAINTERS = {
    "click_text": clicks.click_text,
    "click_icon": clicks.click_icon,
    "word_order": clicks.word_order,
    "spatial": spatial.spatial,
    "slider": puzzles.slider,
    "swap": puzzles.swap,
}


class Generator:
    def __init__(self) -> None:
        self.gallery = Backgrounds()
        self.packs: dict[str, voice.Pack] = {}

    def make(self, type: str, lang: str, group: int, random: Random) -> GeneratedChallenge:
        if type == "voice":
            return voice.speak(self.packs.get(lang) or voice.synthetic(lang), lang, random)
        return _PAINTERS[type](self.gallery.view(group, random), lang, random)
