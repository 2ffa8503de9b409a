"""cfn-lint on the templates as CloudFormation would get them. Before the SAM transform, it misses real faults."""

import json
import sys

from cfnlint.api import lint

from backroom.local.stack import template


def main() -> int:
    source, nested = template.load(), {}
    for resource in source["Resources"].values():  # replace local paths, as `sam package` does
        properties = resource.get("Properties", {})
        for name in {"CodeUri", "ContentUri", "DefinitionUri"} & set(properties):
            properties[name] = "s3://artifacts/package"
        if properties.get("PackageType") == "Image":
            properties["ImageUri"] = "123456789012.dkr.ecr.us-east-1.amazonaws.com/backroom:latest"
        if path := properties.get("TemplateURL"):
            nested[path] = template.load(path)
            properties["TemplateURL"] = "https://artifacts.s3.amazonaws.com/package"
    count = 0
    for name, each in ({"template.yaml": template.transform(source)} | nested).items():
        # W1028, an unreachable branch, comes from how SAM wraps the routes of a conditional function.
        for fault in lint(json.dumps(each, indent=1), config={"ignore_checks": ["W1028"]}):
            print(f"{name}: {fault}", file=sys.stderr)
            count += 1
    print(f"cfn-lint: {count} faults in the transformed template and the {len(nested)} nested ones")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
