from backroom.backbone.jobs import store
from backroom.backbone.pipeline import Pipeline
from backroom.composition.routes import routes
from backroom.composition.submissions import ITEMS, CompositionSettings

COMPOSITION = Pipeline(
    name="composition",
    routes=[routes],
    settings=CompositionSettings,
    health=lambda: store.health("composition"),
    events=["composition.completed", "composition.failed", "submission.completed", "submission.failed"],
    jobs=ITEMS,
)
