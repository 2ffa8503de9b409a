"""The requests and results of composition's jobs. A job draws an item, or builds a ZIP file or a document."""

from backroom.backbone.models import Model
from backroom.composition.models.order import Imposition, Order
from backroom.composition.models.results import ItemResult


class ZipRequest(Model):
    """The stored request of a job that builds a large ZIP file."""

    name: str
    files: list[str]  # the ids of the pictures to pack


class DocumentRequest(Model):
    """The stored request of a job that joins the pages of a submission's items."""

    name: str
    submission: str
    impose: Imposition | None


class BundleResult(Model):
    files: list[str]  # the id of the ZIP file or the document. A document that would be too large has none


JobRequest = Order | ZipRequest | DocumentRequest
JobResult = ItemResult | BundleResult
