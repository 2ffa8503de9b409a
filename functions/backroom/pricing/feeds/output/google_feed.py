"""Writes a Google Merchant price feed in RSS: each SKU's regular price, and its present or next sale."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape
from zoneinfo import ZoneInfo

from backroom.pricing.feeds.jobs import ExportJob
from backroom.pricing.feeds.output.rows import PricedSku
from backroom.pricing.feeds.parsing.xml_feed import GOOGLE
from backroom.pricing.rules.display.quotes import Quoter
from backroom.pricing.rules.timeline import Outcome
from backroom.pricing.rules.values import money, times
from backroom.pricing.rules.values.barcodes import GTIN

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WITHOUT_TAX = ("USD", "CAD")  # Google wants prices for the United States and Canada before sales tax


class _Sale(NamedTuple):
    price: int
    starts_at: int
    ends_at: int


def write(path: Path, skus: Iterable[PricedSku], request: ExportJob) -> tuple[int, int]:
    """Returns the number of items, and the first moment at which one of them would be written otherwise."""
    count, current_until, zone = 0, times.NEVER, ZoneInfo(request.time_zone)
    with path.open("w", encoding="utf-8") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0" xmlns:g="{GOOGLE}">\n<channel>\n')
        file.write(f"<title>Prices</title>\n<link>{escape(request.link)}</link>\n")
        file.write("<description>Prices and sales</description>\n")
        for sku, record, quoter, at in skus:
            if quoter is None:
                continue
            (regular, sale), currency = _prices(quoter, at), quoter.timeline.sku.currency
            item = {
                "id": sku,
                "title": record.get("title"),
                "link": record.get("url"),
                "gtin": record.get("product") if GTIN.fullmatch(record.get("product", "")) else None,
                "price": f"{money.to_text(regular, currency)} {currency}",
            }
            if sale:
                item["sale_price"] = f"{money.to_text(sale.price, currency)} {currency}"
                item["sale_price_effective_date"] = _period(sale, min(at, quoter.past.first_sent), at, zone)
                current_until = min(current_until, sale.starts_at if sale.starts_at > at else sale.ends_at)
            cells = (
                f"<g:{name}>{escape(_NOT_IN_XML.sub(' ', text))}</g:{name}>" for name, text in item.items() if text
            )
            file.write(f"<item>{''.join(cells)}</item>\n")
            count += 1
        file.write("</channel>\n</rss>\n")
    return count, current_until


def _prices(quoter: Quoter, at: int) -> tuple[int, _Sale | None]:
    """The SKU's own price, and the first span of time from `at` on in which it costs less. Neither has freight."""
    timeline, region = quoter.timeline, quoter.region

    def cost(outcome: Outcome) -> int:
        return outcome[0] if timeline.sku.currency in _WITHOUT_TAX else timeline.goods(outcome, region)

    def cost_in(segment: int) -> int:
        return cost(timeline.outcome(quoter.track, segment, region))

    regular, segments = cost((timeline.sku.price, (), -1)), len(timeline.starts)
    first = last = next((each for each in range(timeline.segment(at), segments) if cost_in(each) < regular), -1)
    if first < 0:
        return regular, None
    price = cost_in(first)
    while first and cost_in(first - 1) == price:
        first -= 1
    while last + 1 < segments and cost_in(last + 1) == price:
        last += 1
    return regular, _Sale(price, timeline.starts[first], timeline.end(last))


def _period(sale: _Sale, known_since: int, at: int, zone: ZoneInfo) -> str | None:
    """Google needs both ends or neither. Without them, a sale lasts as long as the feed has it."""
    start, end = sale.starts_at or known_since, sale.ends_at
    if end == times.NEVER:
        if start <= at:
            return None
        end = start + 365 * times.DAY
    return "/".join(f"{datetime.fromtimestamp(each // 1_000_000, zone):%Y-%m-%dT%H:%M:%S%z}" for each in (start, end))
