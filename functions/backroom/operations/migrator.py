"""Brings the database up to date and admits the stack's first admin key. It is safe to run at any time."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import aws, crypto, keys, migrations
from backroom.backbone.logs import Event, logged


@logged
def handler(_event: Event, _context: LambdaContext) -> dict[str, str]:
    revision = migrations.upgrade()
    token = aws.secret("ADMIN_KEY_SECRET", max_age=0)
    keys.add(f"key_{crypto.digest('first key', token)[:24]}", token, "first admin key", ["admin"])
    return {"revision": revision}
