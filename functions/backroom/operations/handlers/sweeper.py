"""Each minute, and at local start: catch up on whatever a lost message, execution or crash left undone."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.events import outbox
from backroom.backbone.files import trash, uploads
from backroom.backbone.http import idempotency, rate_limits
from backroom.backbone.jobs import lifecycle
from backroom.backbone.monitoring import metrics
from backroom.backbone.monitoring.logs import Event, logged, logger
from backroom.backbone.stores import locks
from backroom.operations import deliveries, pipelines
from backroom.operations.api import links


@logged
@locks.once_per_tick
def handler(event: Event, context: LambdaContext) -> dict[str, int]:
    kinds, outage = pipelines.deployed_job_kinds(), bool(event.get("after_outage"))
    done = {
        "recovered": sum(lifecycle.sweep(kind, outage=outage) for kind in kinds),
        "dispatched": sum(lifecycle.dispatch(kind) for kind in kinds),
        "deliveries": deliveries.sweep(),
        "relayed": outbox.relay(batches=200),
    }
    metrics.publish({pipeline.name: pipeline.gauges() for pipeline in pipelines.deployed()})
    # Cleaning may take longer than a minute, and the next tick should not join in.
    with locks.holding("cleaning", context.get_remaining_time_in_millis() / 1000) as free:
        if free:
            links.drop_expired()
            rate_limits.delete_expired()
            done |= {
                "expired": sum(lifecycle.expire(kind) for kind in kinds),
                "abandoned": uploads.drop_abandoned(),
                "purged": trash.empty(),
            }
            idempotency.forget_finished()
    if any(done.values()):
        logger.info("swept", extra={name: count for name, count in done.items() if count})
    return done
