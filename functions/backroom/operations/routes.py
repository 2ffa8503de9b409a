"""The routes that every stack has."""

from backroom.operations import dead_letters, files, jobs, keys, links, me, pages, readiness, settings, status, webhooks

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
