"""`backroom demo`."""

import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from backroom.local import programs
from backroom.local.commands.options import Json, Only, Yes, pipelines
from backroom.local.connection import Target
from backroom.local.terminal import print_json, progress


def demo(
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the results")] = Path("backroom-demo"),
    only: Only = None,
    shop: Annotated[bool, typer.Option("--shop", help="Serve an example shop instead, until Ctrl-C")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The shop's. Without it, any free one")] = 0,
    yes: Yes = False,
    json: Json = False,
    url: Annotated[str | None, typer.Option(help="A running stack to use, with --key")] = None,
    key: Annotated[str | None, typer.Option(help="An admin key")] = None,
    data: Annotated[Path | None, typer.Option(file_okay=False, help="A local stack's folder to use")] = None,
) -> None:
    """Put real work through all four pipelines, and say where the results are.

    Without --url or --data it runs on a stack of its own, which it then removes. It does not read BACKROOM_URL or
    BACKROOM_DATA.
    """
    from backroom.local.demo import report, storefront, tour  # imported late: Pillow and PDFium are slow to load

    target, chosen = Target(url, key, data), pipelines(only)
    if shop and only:
        raise typer.BadParameter("the shop uses all four pipelines", param_hint="--only")
    results = {}
    if not shop:
        out.mkdir(parents=True, exist_ok=True)
    if yes and not target.url:
        programs.ensure(chosen, yes=True)
    with ExitStack() as cleanup:
        if not (target.url or target.data):
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="backroom-demo-"))
            target = replace(target, key=None, data=Path(folder))
        started = time.monotonic()
        progress.print("Four pipelines on one stack: the same template.yaml that runs on AWS.\n", style="bold")
        client = cleanup.enter_context(target.connect(*chosen))
        _print_step("stack", f"up at {client.url}", started)
        if shop:
            storefront.serve(client, port)
            return
        for name in chosen:
            started = time.monotonic()
            with progress.status(f"{name}: {tour.PROGRESS_LABELS[name]}"):
                results[name] = tour.STEPS[name](client, out)
            _print_step(name, results[name].summary, started)
            for line in results[name].lines:
                progress.print(f"{'':15}{line}", style="dim")
    files = [report.write(results, out), *(file for result in results.values() for file in result.files)]
    paths = [str(file.resolve()) for file in files]
    progress.print(
        "\nOpen the first of these to see it all. `backroom demo --shop` joins the pipelines in a shop's page, and "
        "`backroom up` runs a stack for your own work.\n",
        style="bold",
    )
    print_json(paths) if json else print(*paths, sep="\n")


def _print_step(name: str, summary: str, started: float) -> None:
    seconds = f"  {time.monotonic() - started:.1f} s"
    progress.print(Text.assemble(("✓ ", "green"), (f"{name:<13}", "bold"), summary, (seconds, "dim")))
