"""The routes that every stack has, whichever pipelines it runs."""

from backroom.operations.api import dead_letters, files, jobs, keys, links, pages, settings, status, webhooks

SHARED = (
    jobs.routes,
    files.upload_routes,
    files.admin_routes,
    files.routes,
    links.routes,
    keys.routes,
    keys.own_key_routes,
    settings.routes,
    webhooks.routes,
    status.routes,
    dead_letters.routes,
    pages.routes,
)
