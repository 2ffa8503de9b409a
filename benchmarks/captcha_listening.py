"""How much of a voice challenge whisper-small understands. It is not part of `make bench`.

backroom captcha sample --type voice --lang fr --count 3 --out FOLDER/fr
python benchmarks/captcha_listening.py FOLDER    # needs torch, transformers and soundfile
"""

import difflib
import json
import re
import sys
import unicodedata
from pathlib import Path

import soundfile
from transformers import pipeline


def main(folder: Path) -> None:
    listen = pipeline("automatic-speech-recognition", "openai/whisper-small")
    # It may write digits only, which is what a visitor knows to expect.
    allowed = {number for token, number in listen.tokenizer.get_vocab().items() if re.fullmatch(r"Ġ?\d|,|<\|.*", token)}
    barred = [number for number in range(listen.model.config.vocab_size) if number not in allowed]
    for language in sorted(folder.iterdir()):
        right = total = 0
        for sample in json.loads((language / "answers.json").read_bytes()):
            sound, rate = soundfile.read(language / sample["file"], dtype="float32")
            options = {"language": language.name, "num_beams": 1, "max_new_tokens": 16, "suppress_tokens": barred}
            text = listen({"raw": sound, "sampling_rate": rate}, generate_kwargs=options)["text"]
            heard = "".join(str(unicodedata.digit(each)) for each in text if each.isdigit())[:6]
            right += sum(
                block.size for block in difflib.SequenceMatcher(None, sample["answer"], heard).get_matching_blocks()
            )
            total += len(sample["answer"])
            print(" ", sample["answer"], heard, file=sys.stderr)
        print(f"{language.name}: {right} of {total} digits", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
