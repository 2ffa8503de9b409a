"""Each role against the AWS calls that are reachable from its function's handler."""

import pytest

from support import calls
from support.formation import FUNCTIONS, Formation, allows

MADE = Formation(SourceBuckets="contracts")
# For each service, the environment variable that names the resource of its calls.
VARIABLES = {"s3": "FILES_BUCKET", "dynamodb": "MARKS_TABLE", "events": "EVENT_BUS"}
WORKERS = {"Api": "shop-worker-", "CaptchaGate": "CaptchaProducer"}


def needs(name):
    """Pairs of an action and a part of the ARN that it is made on."""
    properties, variables = FUNCTIONS[name], MADE.functions[name]["Environment"]["Variables"]
    actions, strings = calls.reached_from(properties.get("Handler") or properties["ImageConfig"]["Command"][0])

    def named(ending):
        """The variables with this ending that the code names. If it builds a name from the ending, all of them."""
        every = {each for each in variables if each.endswith(ending)}
        return [variables[each] for each in (every if {ending, ending[1:]} & strings else every & strings)]

    found = {("secretsmanager:GetSecretValue", secret) for secret in named("_SECRET")}
    for action in actions:
        service = action.partition(":")[0]
        if service == "sqs":
            targets = named("_QUEUE" if action == "sqs:SendMessage" else "_DEAD_LETTERS")
        elif service in VARIABLES:
            targets = [variables[VARIABLES[service]]]
        else:
            targets = [{"states": ":shop-jobs", "lambda": WORKERS.get(name)}[service]]
        found |= {(action, target) for target in targets or ["an unknown queue"]}
    if "s3://" in strings and name != "Api":  # Api only checks a source's name
        found.add(("s3:GetObject", ":contracts/"))
    return found


def test_calls_are_found_behind_routes_methods_and_pipelines():
    assert {("events:PutEvents", "Bus"), ("sqs:SendMessage", "PricingQueue")} <= needs("Api")
    assert {("s3:DeleteObject", "FilesBucket"), ("s3:GetObject", ":contracts/")} <= needs("Renderer")
    assert ("states:DescribeExecution", ":shop-jobs") in needs("Sweeper") - needs("Finisher")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_call_in_the_code_is_allowed_by_its_role(name):
    grants = [grant for policy in MADE.policies(name).values() for grant in policy]
    assert [need for need in needs(name) if not allows(grants, *need)] == []


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "Api"])  # Api has every policy
def test_a_role_has_no_policy_that_its_code_does_not_use(name):
    policies, needed = MADE.policies(name), needs(name)
    assert [policy for policy, grants in policies.items() if not any(allows(grants, *need) for need in needed)] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_role_is_its_functions_own_and_within_iams_quota_and_names_its_resources(name):
    assert MADE.functions[name]["Role"] == f"{name}Role"
    policies = MADE.resources[f"{name}Role"]["ManagedPolicyArns"]
    assert len(policies) <= 10
    assert any(each.endswith("/AWSLambdaVPCAccessExecutionRole") for each in policies)
    assert "*" not in [resource for grants in MADE.policies(name).values() for _, resource in grants]
