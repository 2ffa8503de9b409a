"""Adapts template.yaml for the local stack, in memory: functions run the installed source, without AWS-only parts."""

import copy
import hashlib
import io
import logging
import zipfile
from collections.abc import Callable

import boto3
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

from backroom.backbone import limits
from backroom.backbone.models import JsonObject
from backroom.local import project
from backroom.local.stack.cloud import isolated_session
from backroom.local.stack.names import API_ID, CPU_BOUND_INSTANCES, REGION, SELDOM_USED

Template = JsonObject  # a CloudFormation template, or a part of one

logging.getLogger("samtranslator").setLevel(logging.ERROR)  # it warns about its own metrics, which we do not use


def load(name: str = "template.yaml") -> Template:
    return dict(yaml_parse((project.ROOT / name).read_text("utf-8")))


def functions(template: Template) -> dict[str, Template]:
    resources = template["Resources"].items()
    return {name: each["Properties"] for name, each in resources if each["Type"] == "AWS::Serverless::Function"}


def scheduled(template: Template) -> list[str]:
    return [
        name
        for name, properties in functions(template).items()
        if any(event["Type"] == "Schedule" for event in properties.get("Events", {}).values())
    ]


def transform(template: Template) -> Template:
    """Expand SAM's resources into plain CloudFormation."""
    session = boto3.Session(region_name=REGION, botocore_session=isolated_session())
    return dict(Translator({}, Parser(), boto_session=session).translate(template, {}))


def localise(template: Template, upload: Callable[[bytes], str]) -> Template:
    """Turn the SAM template for AWS into the plain CloudFormation that the local stack deploys to ministack.

    Every function, zip or image, runs the installed source. Layers, monitoring and the migration resource are removed.
    `upload` stores bytes in the code bucket and returns their s3:// URL.
    """
    template, code = copy.deepcopy(template), upload(_code_package())
    resources = template["Resources"]
    # The launcher runs the migrations itself, once its database is up. Alarms and metrics have no reader here.
    del resources["Migrations"], resources["Monitoring"], template["Outputs"]
    variables = template["Globals"]["Function"]["Environment"]["Variables"]
    variables["POWERTOOLS_METRICS_DISABLED"] = "true"
    del variables["AWS_ENDPOINT_URL"]  # ministack sets it
    scaling = functions(template)["PriceCalculator"]["Events"]["Queue"]["Properties"]["ScalingConfig"]
    scaling["MaximumConcurrency"] = min(scaling["MaximumConcurrency"], CPU_BOUND_INSTANCES)
    # Here no API Gateway cuts a request off after 30 s, so it can wait as long as an engine may work.
    functions(template)["ConversionGate"]["Timeout"] = limits.ENGINE_SECONDS
    for name in ("Migrator", *scheduled(template)):
        functions(template)[name].setdefault("Environment", {}).setdefault("Variables", {})[SELDOM_USED] = "true"
    for name, resource in list(resources.items()):
        properties = resource.get("Properties", {})
        if resource["Type"] == "AWS::Serverless::LayerVersion":
            del resources[name]
        elif resource["Type"] == "AWS::Serverless::StateMachine":
            properties["DefinitionUri"] = upload((project.ROOT / properties["DefinitionUri"]).read_bytes())
        elif resource["Type"] == "AWS::Serverless::Function":
            if properties.pop("PackageType", None) == "Image":
                properties["Handler"] = properties.pop("ImageConfig")["Command"][0]
            properties.pop("Layers", None)
            resource.pop("DependsOn", None)
            properties.update(CodeUri=code, Runtime="provided.al2023")
    return _with_routes(transform(template))


def _code_package() -> bytes:
    """Lambda requires one. It has no `bootstrap`, so ministack_adapter.py asks the fork server for the instances."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as package:
        package.writestr(zipfile.ZipInfo("empty"), "")
    return archive.getvalue()


def _with_routes(template: Template) -> Template:
    """Give each route a resource of its own. SAM puts them in the API's `Body`, which ministack ignores."""
    resources = template["Resources"]
    api = resources["HttpApi"]["Properties"]
    paths = api.pop("Body")["paths"]
    api.update(Name="HttpApi", ProtocolType="HTTP", Tags={"ms-custom-id": API_ID})
    for path, methods in paths.items():
        for method, operation in _unconditional(methods)[1].items():
            condition, operation = _unconditional(operation)
            integration = _unconditional(operation["x-amazon-apigateway-integration"])[1]
            key = path if path == "$default" else f"{'ANY' if method.startswith('x-') else method.upper()} {path}"
            name = hashlib.sha256(key.encode()).hexdigest()[:12]
            for kind, properties in {
                "Integration": {
                    "IntegrationType": "AWS_PROXY",
                    "IntegrationUri": integration["uri"],
                    "PayloadFormatVersion": "2.0",
                },
                "Route": {"RouteKey": key, "Target": {"Fn::Sub": f"integrations/${{Integration{name}}}"}},
            }.items():
                resources[kind + name] = {
                    "Type": f"AWS::ApiGatewayV2::{kind}",
                    "Properties": {"ApiId": {"Ref": "HttpApi"}, **properties},
                    **condition,
                }
    return template


def _unconditional(part: Template) -> tuple[Template, Template]:
    """Unwrap the Fn::If that SAM puts around a conditional function's route. Returns the condition and the content."""
    if "Fn::If" in part:
        return {"Condition": part["Fn::If"][0]}, part["Fn::If"][1]
    return {}, part
