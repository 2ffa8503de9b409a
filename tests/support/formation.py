"""The template as CloudFormation would make it for some parameters. A resource's name or ARN is its logical id."""

import copy
import functools
import re
from fnmatch import fnmatchcase

from backroom.local.stack import template

SOURCE = template.load()
FUNCTIONS = template.functions(SOURCE)


@functools.cache
def _transformed():
    source = copy.deepcopy(SOURCE)
    for resource in source["Resources"].values():
        properties = resource.get("Properties", {})
        properties.update(dict.fromkeys({"CodeUri", "ContentUri", "DefinitionUri"} & set(properties), "s3://code/zip"))
        if "ImageConfig" in properties:
            properties["ImageUri"] = "registry/image"
    return template.transform(source)


class Formation:
    def __init__(self, **parameters):
        self._values = {name: str(each["Default"]) for name, each in SOURCE["Parameters"].items()} | parameters
        for name, each in SOURCE["Parameters"].items():
            if each["Type"] == "CommaDelimitedList":
                self._values[name] = self._values[name].split(",")
        self._values |= {"AWS::NoValue": None, "AWS::StackName": "shop", "AWS::Partition": "aws"}
        self._all = _transformed()["Resources"]
        self._made = {name for name, each in self._all.items() if self._holds(each.get("Condition"))}
        self.resources = {name: self._value(self._all[name].get("Properties", {})) for name in self._made}
        self.functions = {name: self.resources[name] for name in FUNCTIONS if name in self._made}

    def broken_rules(self):
        return [
            name
            for name, rule in SOURCE["Rules"].items()
            if self._value(rule["RuleCondition"]) and not all(self._value(a["Assert"]) for a in rule["Assertions"])
        ]

    def policies(self, function):
        """What the template grants it, policy by policy, as pairs of an action's pattern and a resource."""
        role = self.resources[f"{function}Role"]
        managed = {name: self.resources[name] for name in role["ManagedPolicyArns"] if name in self.resources}
        return {
            name: [
                (action, resource)
                for statement in policy["PolicyDocument"]["Statement"]
                if statement["Effect"] == "Allow"
                for action in _listed(statement["Action"])
                for resource in _listed(statement["Resource"])
            ]
            for name, policy in (managed | {each["PolicyName"]: each for each in role.get("Policies", [])}).items()
        }

    def _holds(self, condition):
        return condition is None or self._value(_transformed()["Conditions"][condition])

    def _named(self, name):
        if name in self._values:
            return self._values[name]
        resource = name.partition(".")[0]
        assert resource in self._made or name.startswith("AWS::"), f"{name} is named but not made"
        return name if ".Outputs." in name else resource

    def _value(self, node):
        if isinstance(node, list):
            return [value for value in map(self._value, node) if value is not None]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("Ref", name)]:
                return self._named(name)
            case [("Fn::GetAtt", path)]:
                return self._named(".".join(_listed(path)))
            case [("Condition", str(name))]:
                return self._holds(name)
            case [("Fn::If", [name, yes, no])]:
                return self._value(yes if self._holds(name) else no)
            case [("Fn::Sub", argument)]:
                text, own = [*self._value(_listed(argument)), {}][:2]
                return re.sub(r"\$\{(.+?)}", lambda found: own.get(found[1]) or self._named(found[1]), text)
            case [(name, arguments)] if name in _PURE:
                return _PURE[name](*self._value(arguments))
        return {name: value for name, each in node.items() if (value := self._value(each)) is not None}


_PURE = {
    "Fn::Equals": lambda one, other: str(one) == str(other),
    "Fn::Not": lambda one: not one,
    "Fn::And": lambda *each: all(each),
    "Fn::Or": lambda *each: any(each),
    "Fn::Join": str.join,
    "Fn::Split": lambda separator, text: text.split(separator),
}


def allows(grants, action, target):
    return any(fnmatchcase(action, pattern) and target in resource for pattern, resource in grants)


def _listed(value):
    return value if isinstance(value, list) else [value]
