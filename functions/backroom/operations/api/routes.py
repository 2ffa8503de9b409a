"""The routes that every stack has."""

from backroom.operations import me, readiness
from backroom.operations.api import dead_letters, files, jobs, keys, links, pages, settings, status, webhooks

SHARED = (
    jobs.routes,
    files.sending,
    files.administration,
    files.routes,
    links.routes,
    keys.routes,
    settings.routes,
    webhooks.routes,
    status.routes,
    dead_letters.routes,
    readiness.routes,
    me.routes,
    pages.routes,
)
