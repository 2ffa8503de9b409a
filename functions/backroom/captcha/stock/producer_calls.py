"""What the other functions ask of CaptchaProducer. production.py does the work."""

from backroom.backbone.models import Model
from backroom.backbone.stores.queues import Message, Queue
from backroom.backbone.workers import Operation
from backroom.captcha.rules.media import StockedType
from backroom.captcha.store.media_sets import FileIds
from backroom.captcha.store.stock_items import Item, Pool


class Refill(Message):
    """Generate one batch for this pool, if it still lacks any."""

    type: StockedType
    lang: str


class GenerateRequest(Model):
    pool: Pool


class MediaSet(Model):
    name: str
    files: FileIds


class Checked(Model):
    """Every file of the set can be used."""


REFILLS = Queue("CAPTCHA_QUEUE", Refill)
GENERATE_ONE = Operation("captcha", "generate_one", GenerateRequest, Item)
CHECK_MEDIA = Operation("captcha", "check_media", MediaSet, Checked)
