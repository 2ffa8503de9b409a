"""`backroom captcha`."""

from json import dumps
from pathlib import Path
from random import Random
from typing import Annotated, Literal

import typer

from backroom.backbone.errors import Permanent
from backroom.captcha.api.models import Language
from backroom.captcha.rules import solutions
from backroom.local.commands.options import Json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json

app = typer.Typer(help="Look at challenges.", no_args_is_help=True)
Made = Literal["click_text", "click_icon", "word_order", "spatial", "slider", "swap", "voice"]


@app.command()
@with_target
def sample(
    _: Target,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the media and answers.json")],
    type: Annotated[Made, typer.Option(help="The type of challenge")] = "click_text",
    lang: Annotated[Language, typer.Option()] = "en",
    count: Annotated[int, typer.Option(min=1, max=10_000)] = 8,
    json: Json = False,
) -> None:
    """Make challenges with their answers, from the built-in material. Nothing is taken from a stack's stock."""
    from backroom.captcha.generators.generator import Generator  # Pillow and numpy, which other commands are spared

    out.mkdir(parents=True, exist_ok=True)
    workshop, answers = Generator(), []
    for number in range(count):
        try:
            made = workshop.make(type, lang, number % solutions.GROUPS, Random())
        except Permanent as fault:
            raise Failed(f"{fault.detail} ({fault.code})") from fault
        stem = f"{type}-{number + 1:0{len(str(count))}}"
        files = {stem + Path(name).suffix: made.media[name] for name in solutions.media_names(type, solutions.WIDTH)}
        for name, data in files.items():
            (out / name).write_bytes(data)
        answer = made.solution.get("digits") or [{"x": each["x"], "y": each["y"]} for each in made.solution["spots"]]
        answers.append({"file": next(iter(files)), "media": list(files), "prompt": made.prompt, "answer": answer})
    (out / "answers.json").write_text(dumps(answers, indent=2, ensure_ascii=False), "utf-8")
    print_json(answers) if json else print(out)
