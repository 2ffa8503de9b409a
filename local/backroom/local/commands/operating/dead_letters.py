"""`backroom dead-letters`."""

from collections import Counter

from backroom.local.commands.options import Json, group, with_target
from backroom.local.connection import Target
from backroom.local.terminal import print_json, print_table


@with_target
def count_dead_letters(target: Target, json: Json = False) -> None:
    """How many messages each queue has given up on."""
    with target.connect() as client:
        _show(client.get("/v1/dead-letters"), "waiting", json)


app = group("Count, redrive and discard the messages that failed five times.", count_dead_letters)


@app.command()
@with_target
def redrive(target: Target, json: Json = False) -> None:
    """Send them all back to their queues."""
    _show(_drain(target, "POST", "/v1/dead-letters/redrive"), "sent back", json)


@app.command()
@with_target
def discard(target: Target, json: Json = False) -> None:
    """Delete them all. No work is lost: a message only wakes a worker."""
    _show(_drain(target, "DELETE", "/v1/dead-letters"), "deleted", json)


def _drain(target: Target, method: str, path: str) -> dict[str, int]:
    """One request works for only a few seconds, so repeat it until it finds nothing."""
    total: Counter[str] = Counter()
    with target.connect() as client:
        while True:
            moved = client.call(method, path)
            total.update(moved)
            if not any(moved.values()):
                return dict(total)


def _show(counts: dict[str, int], heading: str, json: bool) -> None:
    print_json(counts) if json else print_table(("queue", heading), counts.items())
