from pydantic import Field

from backroom.backbone.settings import EngineSettings


class CompositionSettings(EngineSettings):
    section = "composition"

    auto_approve: bool = Field(default=True, description="False has every submission wait for review")
    previews: int = Field(default=3, ge=1, le=100, description="Previews that are drawn at once")
