"""The messages and calls that other Lambda functions send to CaptchaProducer. production.py handles them."""

from backroom.backbone.models import Model
from backroom.backbone.stores.queues import Message, Queue
from backroom.backbone.workers import Operation
from backroom.captcha.rules.media import StockedType
from backroom.captcha.store.media_sets import FileIds
from backroom.captcha.store.stock_items import Item, Pool


class Refill(Message):
    """Asks for one batch of challenges for this pool. Nothing is generated if the pool is full by then."""

    type: StockedType
    lang: str


class GenerateRequest(Model):
    pool: Pool


class MediaSet(Model):
    name: str
    files: FileIds


class Checked(Model):
    """The empty reply to CHECK_MEDIA. It means that every file can be used."""


REFILLS = Queue("CAPTCHA_QUEUE", Refill)
GENERATE_ONE = Operation("captcha", "generate_one", GenerateRequest, Item)
CHECK_MEDIA = Operation("captcha", "check_media", MediaSet, Checked)
