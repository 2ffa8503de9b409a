"""Each minute: the chores that are due, and an order for what the stock lacks."""

from collections.abc import Callable
from datetime import UTC, datetime

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import database as db
from backroom.backbone.stores import locks, objects
from backroom.captcha.rules import renewal, solutions
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.stock import inventory
from backroom.captcha.store import sites, stock_items


@logged
@locks.once_per_tick
def handler(_event: Event, context: LambdaContext) -> dict[str, object]:
    settings = CaptchaSettings.current()
    switch = renewal.last_renewal_day(datetime.now(UTC).date(), settings.renew)
    done = ["renewal"] if switch and sites.renew(unless_since=switch) else []
    stock_items.note_demand()
    ordered = inventory.adjust()
    chores: dict[str, Callable[[datetime], object]] = {
        "expiry": lambda _: _expire(),
        "reconciliation": lambda _: _reconcile(),
        "statistics": sites.count_challenges,
        "retention": lambda _: sites.delete_challenges(settings.event_days),
        "deletion": lambda _: _delete_spent(context),
    }
    for name, chore in chores.items():
        with db.transaction():
            if since := sites.claim_chore(name, getattr(settings.periods, name)):
                chore(since)
                done.append(name)
    return {"ordered": ordered, "done": done}


def _expire() -> None:
    sites.expire_challenges()
    sites.delete_expired_secrets()
    stock_items.forget_demand()


def _reconcile() -> None:
    """Free what dead producers had reserved, and tell Redis again what is ready, in case it has forgotten."""
    stock_items.give_up()
    for shelf in stock_items.stocked():
        inventory.add_to_cache(shelf, stock_items.ready_ids(shelf))


def _delete_spent(context: LambdaContext) -> None:
    while context.get_remaining_time_in_millis() > 70_000 and (spent := stock_items.spent()):
        names = (
            (item, solutions.media_names(type, width)) for item, type in spent.items() for width in solutions.WIDTHS
        )
        objects.delete(list({inventory.media_key(item, name) for item, own in names for name in own}))
        stock_items.delete(list(spent))
