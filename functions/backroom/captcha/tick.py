"""Each minute: order what the stock lacks, and clear away what has been used."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import marks
from backroom.backbone.logs import Event, logged
from backroom.captcha import stock


@logged
@marks.once_per_tick
def handler(_event: Event, _context: LambdaContext) -> dict[str, int]:
    return {"ordered": stock.order_refills(), "deleted": stock.tidy()}
