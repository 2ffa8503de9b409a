"""`backroom captcha`."""

from json import dumps
from pathlib import Path
from random import SystemRandom
from typing import Annotated, Literal

import typer

from backroom.local.commands.options import Json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json

app = typer.Typer(help="Look at challenges.", no_args_is_help=True)


@app.command()
@with_target
def sample(
    _: Target,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the pictures and answers.json")],
    type: Annotated[Literal["click_text"], typer.Option(help="The type of challenge")] = "click_text",
    count: Annotated[int, typer.Option(min=1, max=10_000)] = 8,
    json: Json = False,
) -> None:
    """Draw challenges with their answers. They are drawn here, and nothing is taken from a stack's stock."""
    from backroom.captcha import click_text, fonts, solutions  # Pillow, which other commands are spared

    out.mkdir(parents=True, exist_ok=True)
    answers = []
    for number in range(count):
        drawn = click_text.draw(number % solutions.GROUPS, fonts.load(), SystemRandom())
        picture = out / f"{type}-{number + 1:0{len(str(count))}}.jpg"
        picture.write_bytes(drawn.pictures[solutions.WIDTH])
        answers.append({"file": picture.name, "prompt": drawn.prompt, "answer": drawn.solution["clicks"]})
    (out / "answers.json").write_text(dumps(answers, indent=2))
    print_json(answers) if json else print(out)
