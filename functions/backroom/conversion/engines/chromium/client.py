"""The worker's side of the engine `chromium`. The browser starts with the first page, and is then kept open."""

from pathlib import Path

from backroom.backbone import limits
from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Permanent, Retryable, located
from backroom.backbone.files import sources
from backroom.backbone.files.outbound import OutboundSettings
from backroom.conversion.engines.chromium.messages import PrintReply, PrintRequest
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.task import Report, Task
from backroom.conversion.rules.web_options import BrowserOptions, PageOptions

BROWSER = Supervisor("chromium", "backroom.conversion.engines.chromium.process", megabytes=1700)


def convert(task: Task, seconds: float) -> Report:
    page, options = PageOptions.model_validate(task.page), BrowserOptions.model_validate(task.browser)
    if FAMILIES[task.type] == "mail":  # mail is never trusted, whatever the request allows for other sources
        options = BrowserOptions(media=options.media, media_features=options.media_features)
        page.prefer_css_size = False
    request = PrintRequest.from_fields(
        task,
        page=page,
        browser=options,
        assets=_fetch_assets(options.assets, Path(task.source).parent),
        allow=OutboundSettings.current().allow if options.may_fetch else [],
        seconds=seconds,
    )
    try:
        reply = PrintReply.model_validate(BROWSER.ask(request.model_dump(mode="json"), seconds))
    except EngineFailed as failure:
        if failure.code == "source_unavailable":  # the host may answer in a moment
            raise Retryable(failure.code, failure.detail) from None
        raise
    # The cache key holds each asset's source. Only a file's id always stands for the same bytes.
    has_fixed_assets = set(options.assets.values()) == set(sources.file_ids(options.assets.values()))
    return Report(reply.warnings, is_reusable=reply.is_repeatable and has_fixed_assets)


def _fetch_assets(assets: dict[str, str], folder: Path) -> dict[str, Path]:
    paths, total = {name: folder / f"asset-{index}" for index, name in enumerate(assets)}, 0
    for name, path in paths.items():
        with located(f"browser.assets.{name}", label=f'the asset "{name}"'):
            sources.fetch(assets[name], path)
        if (total := total + path.stat().st_size) > limits.PAGE_LOAD_BYTES:
            raise Permanent("too_large", f"its assets are larger than {limits.PAGE_LOAD_BYTES // limits.MB} MB in all")
    return paths
