"""Product URLs are compared without their tracking parameters."""

import re

_TRACKING = re.compile(
    r"(utm_\w*|mtm_\w*|pk_\w+|mc_[ce]id|gad_\w+|_ga|_gl|_hs\w+|[gd]clid|gclsrc|[gw]braid|(fb|ms|tt|tw|y)clk?id"
    r"|srsltid|igshid|mkt_tok|spm|scm|pvid|ali_refid|ali_trackid|awc|cjevent|irclickid|sscid|epik|_kx)(=.*)?",
    re.IGNORECASE,
)


def without_tracking(url: str) -> str:
    address, mark, fragment = url.partition("#")
    page, _, query = address.partition("?")
    kept = "&".join(part for part in query.split("&") if part and not _TRACKING.fullmatch(part))
    return f"{page}{'?' * bool(kept)}{kept}{mark}{fragment}"
