"""Accepting a conversion, and showing its result."""

from typing import Literal, get_args

from pydantic import Field

from backroom.backbone import database as db
from backroom.backbone import files, sources
from backroom.backbone.calls import Call
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs.kinds import JobKind
from backroom.backbone.models import Metadata, Model, Priority, Source
from backroom.backbone.settings import EngineSettings

# In the order in which they are tried. `worker.ENGINES` has each one's function.
EngineName = Literal["libreoffice"]


class ConversionSettings(EngineSettings):
    section = "conversion"

    dedup_seconds: int = Field(
        default=300, ge=0, le=86_400, description="The same document is converted once within this time"
    )


class ConversionRequest(Model):
    source: Source
    to: Literal["pdf"] = "pdf"
    password: str | None = Field(default=None, max_length=1024, repr=False)
    engine: EngineName | None = Field(default=None, description="A forced engine never falls back")
    cache: bool = Field(default=True, description="False converts even what was just converted")
    priority: Priority = "normal"
    metadata: Metadata = {}


CONVERSIONS = JobKind(ConversionSettings, files.with_files)


def submit(request: ConversionRequest, call: Call) -> str:
    job_id = call.id("job")
    with db.transaction():
        if call.is_first():
            sources.check([request.source], call.key)
            lifecycle.submit(
                CONVERSIONS,
                job_id,
                request.model_dump(include={"source", "to", "cache"}),
                engines=[request.engine] if request.engine else get_args(EngineName),
                inputs=[request.source],
                metadata=request.metadata,
                priority=request.priority,
                secret=request.password,
            )
    lifecycle.dispatch(CONVERSIONS)
    return job_id
