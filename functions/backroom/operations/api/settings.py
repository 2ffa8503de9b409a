"""Reading and changing the run-time settings."""

from backroom.backbone.errors import invalid_field
from backroom.backbone.files.outbound import OutboundSettings
from backroom.backbone.files.uploads import UploadSettings
from backroom.backbone.http.client_ip import ClientSettings
from backroom.backbone.http.routes import Routes
from backroom.backbone.jobs import lifecycle
from backroom.backbone.models import JsonObject
from backroom.backbone.settings import Section
from backroom.backbone.stores import database as db
from backroom.operations import pipelines

routes = Routes("settings", "admin")

# By section. Which sections there are depends on the stack, and each is checked by its own model.
Settings = dict[str, JsonObject]


@routes.get("/v1/settings")
def read_settings() -> Settings:
    """One section for each pipeline of this stack, `outbound`, `clients` and `uploads`."""
    return {name: section.current().model_dump(mode="json") for name, section in _sections().items()}


@routes.get("/v1/settings/schema")
def read_settings_schema() -> Settings:
    """Each section's JSON Schema, with its fields' meanings, bounds and defaults."""
    return {name: section.model_json_schema() for name, section in _sections().items()}


@routes.patch("/v1/settings")
def change_settings(patch: Settings) -> Settings:
    """Sets the fields that are given, all or none. A null goes back to the default."""
    sections = _sections()
    with db.transaction():
        for name, fields in patch.items():
            if name not in sections:
                raise invalid_field(name, f"unknown section; there are {', '.join(sections)}")
            sections[name].change(fields)
    for kind in pipelines.deployed_job_kinds():
        lifecycle.dispatch(kind)  # the change may have ended a pause, or raised `concurrency`
    for pipeline in pipelines.deployed():
        if pipeline.on_settings and pipeline.name in patch:
            pipeline.on_settings()
    return read_settings()


def _sections() -> dict[str, type[Section]]:
    return {each.name: each.settings for each in pipelines.deployed()} | {
        "outbound": OutboundSettings,
        "clients": ClientSettings,
        "uploads": UploadSettings,
    }
