"""The routes that an editor calls while a design is unsaved."""

from backroom.backbone.http.routes import Routes
from backroom.backbone.models import Page
from backroom.composition.drafts import operations
from backroom.composition.drafts.models import (
    DraftPreviewRequest,
    DraftSlots,
    FontFamilies,
    FontsRequest,
    FontSubset,
    FontSubsetRequest,
    PictureRequest,
    PrintPreset,
    ScreenPicture,
)
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.presets import PRESETS
from backroom.composition.models.results import Preview

routes = Routes("composition", "composition")


@routes.post("/v1/drafts/slots")
def read_draft_slots(design: TemplateDesign) -> DraftSlots:
    """The slots and variables that a design would have as a template."""
    return operations.slots(design)


@routes.post("/v1/drafts/previews")
def preview_draft(request: DraftPreviewRequest) -> Preview:
    """Preview a design without saving it."""
    return operations.preview(request, routes.call.key)


@routes.post("/v1/drafts/pictures")
def read_draft_picture(request: PictureRequest) -> ScreenPicture:
    """A small copy of a picture, which a browser can draw whatever the original's format or host."""
    return operations.picture(request, routes.call.key)


@routes.post("/v1/drafts/font-families")
def read_draft_font_families(request: FontsRequest) -> FontFamilies:
    """The family name of each font file."""
    return operations.font_families(request, routes.call.key)


@routes.post("/v1/drafts/font-subsets")
def read_draft_font_subset(request: FontSubsetRequest) -> FontSubset:
    """Some characters of an installed font, or of one of `fonts`, for a browser to draw with."""
    return operations.font_subset(request, routes.call.key)


@routes.get("/v1/print-presets")
def list_print_presets() -> Page[PrintPreset]:
    """What each `print.preset` fills in."""
    return Page(items=[PrintPreset(name=name, **preset._asdict()) for name, preset in PRESETS.items()])
