"""What the alarms know of captchas."""

from backroom.backbone.monitoring.metrics import Gauges
from backroom.captcha import shelves
from backroom.captcha.settings import CaptchaSettings


def read() -> Gauges:
    """How full the emptiest shelf is."""
    target = CaptchaSettings.current().stock
    least = min((sum(shelves.ready(shelf).values()) for shelf in shelves.in_use()), default=target)
    return {"StockPercent": min(100, 100 * least // target) if target else 100}
