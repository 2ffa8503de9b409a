"""What a key may do on this stack, for a client that adapts to it."""

from backroom.backbone.http.keys import Key
from backroom.backbone.http.routes import Routes
from backroom.operations import pipelines

routes = Routes("keys", "composition", "conversion", "captcha", "pricing:read")


class Me(Key):
    pipelines: list[str]
    events: list[str]


@routes.get("/v1/me")
def read_own_key() -> Me:
    """The key that asks, with the pipelines that this stack runs and their events."""
    running = pipelines.deployed()
    events = [event for each in running for event in each.events]
    return Me(**dict(routes.call.key), pipelines=[each.name for each in running], events=events)
