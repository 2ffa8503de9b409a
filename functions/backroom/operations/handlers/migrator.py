"""Migrates the database. CloudFormation calls this as a custom resource; a local stack sends an empty event."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.monitoring.logs import Event, logged
from backroom.operations import migration


@logged
def handler(event: Event, context: LambdaContext) -> dict[str, str]:
    if "ResponseURL" not in event:
        return {"revision": migration.migrate()}
    request = migration.CustomResourceRequest.model_validate(event)
    return migration.run_for_cloudformation(request, context.get_remaining_time_in_millis() / 1000)
