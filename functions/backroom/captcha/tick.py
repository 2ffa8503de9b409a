"""Each minute: the chores that are due, and an order for what the stock lacks."""

from collections.abc import Callable
from datetime import UTC, datetime

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import database as db
from backroom.backbone.stores import locks, objects
from backroom.captcha import renewal, shelves, solutions, stock, store
from backroom.captcha.settings import CaptchaSettings


@logged
@locks.once_per_tick
def handler(_event: Event, context: LambdaContext) -> dict[str, object]:
    settings = CaptchaSettings.current()
    switch = renewal.last_switch(datetime.now(UTC).date(), settings.renew)
    done = ["renewal"] if switch and store.renew(unless_since=switch) else []
    shelves.note_demand()
    ordered = stock.adjust()
    chores: dict[str, Callable[[datetime], object]] = {
        "expiry": lambda _: _expire(),
        "reconciliation": lambda _: _reconcile(),
        "statistics": store.count_challenges,
        "retention": lambda _: store.delete_challenges(settings.event_days),
        "deletion": lambda _: _delete_spent(context),
    }
    for name, chore in chores.items():
        with db.transaction():
            if since := store.claim_chore(name, getattr(settings.periods, name)):
                chore(since)
                done.append(name)
    return {"ordered": ordered, "done": done}


def _expire() -> None:
    store.expire_challenges()
    store.delete_expired_secrets()
    shelves.forget_demand()


def _reconcile() -> None:
    """Free what dead producers had reserved, and tell Redis again what is ready, in case it has forgotten."""
    shelves.give_up()
    for shelf in shelves.stocked():
        stock.suggest(shelf, shelves.ready_ids(shelf))


def _delete_spent(context: LambdaContext) -> None:
    while context.get_remaining_time_in_millis() > 70_000 and (spent := shelves.spent()):
        names = (
            (item, solutions.media_names(type, width)) for item, type in spent.items() for width in solutions.WIDTHS
        )
        objects.delete(list({stock.media_key(item, name) for item, own in names for name in own}))
        shelves.delete(list(spent))
