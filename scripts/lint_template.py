"""cfn-lint on the template as CloudFormation would get it. Before the SAM transform, it misses real faults."""

import json
import sys

from cfnlint.api import lint

from backroom.local.stack import template


def main() -> int:
    source = template.load()
    for resource in source["Resources"].values():  # what `sam package` does
        properties = resource.get("Properties", {})
        for name in {"CodeUri", "ContentUri", "DefinitionUri"} & set(properties):
            properties[name] = "s3://artifacts/package"
        if properties.get("PackageType") == "Image":
            properties["ImageUri"] = "123456789012.dkr.ecr.us-east-1.amazonaws.com/backroom:latest"
    # W1028, a branch that cannot be reached, is SAM's own way of wrapping a conditional function's routes.
    faults = lint(json.dumps(template.transform(source), indent=1), config={"ignore_checks": ["W1028"]})
    for fault in faults:
        print(fault, file=sys.stderr)
    print(f"cfn-lint: {len(faults)} faults in the transformed template")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
