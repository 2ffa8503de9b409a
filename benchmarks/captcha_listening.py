"""How much of a voice challenge whisper-small understands. It is not part of `make bench`.

backroom captcha sample --type voice --lang fr --count 3 --out FOLDER/fr
python benchmarks/captcha_listening.py FOLDER    # needs torch, transformers and soundfile
"""

import difflib
import json
import re
import sys
from pathlib import Path

import soundfile
from transformers import pipeline

ZEROS = dict(
    zip(
        ["zh", "en", "fr", "ru", "ja", "pt", "es", "ko", "id", "ar", "de"],
        ["零", "zero", "zéro", "ноль", "ぜろ", "zero", "cero", "공", "nol", "صفر", "null"],
        strict=True,
    )
)


def main(folder: Path) -> None:
    listen = pipeline("automatic-speech-recognition", "openai/whisper-small")
    phrases = json.loads((Path(__file__).parents[1] / "functions/backroom/captcha/rules/phrases.json").read_bytes())
    for language in sorted(folder.iterdir()):
        right = total = 0
        words = [ZEROS[language.name], *(phrases[language.name]["numbers"] or "一二三四五六七八九")]
        # It is told the words for the digits, as a visitor knows to expect them.
        hint = listen.tokenizer.get_prompt_ids(", ".join(words[3:] + words[:3]) + ".", return_tensors="pt")
        for sample in json.loads((language / "answers.json").read_bytes()):
            sound, rate = soundfile.read(language / sample["file"], dtype="float32")
            options = {"language": language.name, "num_beams": 1, "max_new_tokens": 32, "prompt_ids": hint}
            text = listen({"raw": sound, "sampling_rate": rate}, generate_kwargs=options)["text"]
            heard = "".join(
                str(words.index(each)) if each in words else each
                for each in re.findall("|".join([*words, "[0-9]"]), text.lower())
            )[:6]
            right += sum(
                block.size for block in difflib.SequenceMatcher(None, sample["answer"], heard).get_matching_blocks()
            )
            total += len(sample["answer"])
            print(" ", sample["answer"], text, file=sys.stderr)
        print(f"{language.name}: {right} of {total} digits", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
