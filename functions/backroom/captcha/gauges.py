"""What the alarms know of captchas."""

from backroom.backbone.monitoring.metrics import Gauges
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.store import stock_items


def read() -> Gauges:
    """How full the emptiest shelf is."""
    target = CaptchaSettings.current().stock
    least = min((sum(stock_items.ready(shelf).values()) for shelf in stock_items.in_use()), default=target)
    return {"StockPercent": min(100, 100 * least // target) if target else 100}
