"""`backroom captcha`: writes sample challenges and their answers to a folder."""

from json import dumps
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from backroom.backbone.errors import Permanent
from backroom.captcha.rules import media
from backroom.captcha.rules.media import StockedType
from backroom.captcha.rules.phrases import Language
from backroom.captcha.rules.solutions import ClickSolution, VoiceSolution
from backroom.local.commands.options import Json, with_target
from backroom.local.connection import Target
from backroom.local.terminal import Failed, print_json

app = typer.Typer(help="Look at challenges.", no_args_is_help=True)


@app.command()
@with_target
def sample(
    _: Target,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the media and answers.json")],
    type: Annotated[StockedType, typer.Option(help="The type of challenge")] = "click_text",
    lang: Annotated[Language, typer.Option()] = "en",
    count: Annotated[int, typer.Option(min=1, max=10_000)] = 8,
    json: Json = False,
) -> None:
    """Generate challenges with their answers, from the built-in media. Nothing is taken from a stack's stock."""
    from backroom.captcha.generators.generator import Generator  # imported here, so that other commands start quickly

    out.mkdir(parents=True, exist_ok=True)
    generator, answers = Generator(), []
    for number in range(count):
        try:
            challenge = generator.generate(type, lang, number % media.GROUPS, Random())
        except Permanent as fault:
            raise Failed(f"{fault.detail} ({fault.code})") from fault
        stem = f"{type}-{number + 1:0{len(str(count))}}"
        files = {stem + Path(name).suffix: challenge.media[name] for name in media.file_names(type, media.WIDTH)}
        for name, data in files.items():
            (out / name).write_bytes(data)
        answer = _right_answer(challenge.solution)
        answers.append({"file": next(iter(files)), "media": list(files), "prompt": challenge.prompt, "answer": answer})
    (out / "answers.json").write_text(dumps(answers, indent=2, ensure_ascii=False), "utf-8")
    print_json(answers) if json else print(out)


def _right_answer(solution: ClickSolution | VoiceSolution) -> str | list[dict[str, float]]:
    if isinstance(solution, VoiceSolution):
        return solution.digits
    return [{"x": spot.x, "y": spot.y} for spot in solution.spots]
