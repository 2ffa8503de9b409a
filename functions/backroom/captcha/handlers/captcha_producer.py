"""CaptchaProducer generates challenges, and checks uploaded backgrounds and voices."""

from backroom.backbone import workers
from backroom.captcha.stock import production
from backroom.captcha.stock.producer_calls import CHECK_MEDIA, GENERATE_ONE, REFILLS

handler = workers.handler(
    GENERATE_ONE.handled_by(production.generate_one),
    CHECK_MEDIA.handled_by(production.check_media),
    on_messages=lambda event, context: REFILLS.consume(event, context, production.refill),
)
