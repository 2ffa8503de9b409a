"""The AWS calls that a handler can come to make, found by following names through the source.

A method or a field of a class is followed only if something that is reached names it, which keeps a function that
reads one field of a `Pipeline` from being charged with all its routes.
"""

import ast
import functools
from collections import defaultdict
from pathlib import Path

import botocore.session
from botocore import xform_name

import backroom
from backroom.backbone.jobs.kinds import JobKind
from backroom.backbone.pipeline import Pipeline

_PREFIXES = {"stepfunctions": "states"}
# Where IAM's name for an operation is not the operation's own.
_ACTIONS = {
    "s3:CopyObject": "s3:PutObject",
    "s3:DeleteObjects": "s3:DeleteObject",
    "s3:HeadObject": "s3:GetObject",
    "s3:ListObjectsV2": "s3:ListBucket",
    "sqs:DeleteMessageBatch": "sqs:DeleteMessage",
    "sqs:SendMessageBatch": "sqs:SendMessage",
    "lambda:Invoke": "lambda:InvokeFunction",
}
_RECORDS = {record.__name__: list(record.__annotations__) for record in (JobKind, Pipeline)}


class Module:
    def __init__(self, path):
        tree = ast.parse(path.read_bytes())
        self.imports, self.definitions, self.actions = {}, defaultdict(list), {}
        self.parameter_uses = set()  # these hide a definition of the same name
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
                body = (each for statement in node.body for each in ast.walk(statement))
                self.parameter_uses |= {each for each in body if isinstance(each, ast.Name) and each.id in parameters}
            elif isinstance(node, ast.ImportFrom):
                self.imports |= {each.asname or each.name: (node.module, each.name) for each in node.names}
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("aws.client", "client"):
                self.actions |= _actions(node.args[0].value)
        for node in tree.body:
            targets = getattr(node, "targets", [getattr(node, "target", None)])
            names = [each.id for target in filter(None, targets) for each in ast.walk(target) if hasattr(each, "id")]
            # A route is reached through the router that decorates it.
            routers = [ast.unparse(each).partition(".")[0] for each in getattr(node, "decorator_list", [])]
            for name in (getattr(node, "name", None), *names, *routers):
                self.definitions[name].append(node)


@functools.cache
def _actions(service):
    operations = botocore.session.Session().get_service_model(service).operation_names
    named = {xform_name(operation): f"{_PREFIXES.get(service, service)}:{operation}" for operation in operations}
    return {method: _ACTIONS.get(action, action) for method, action in named.items()}


@functools.cache
def _module(name):
    paths = (Path(root).parent / f"{name.replace('.', '/')}.py" for root in backroom.__path__)
    return next((Module(path) for path in paths if path.exists()), None)


def _resolve(module, name, attribute=None):
    source, original = module.imports.get(name, (None, None))
    if source and (imported := _module(f"{source}.{original}")):
        return _resolve(imported, attribute) if attribute else []
    if source and _module(source):
        return _resolve(_module(source), original)
    return [(module, node) for node in module.definitions.get(name, [])]


@functools.cache
def reached_from(handler):
    """The IAM actions, and the literal strings, among which are the environment variables that name resources."""
    path, _, name = handler.rpartition(".")
    todo, seen, members, named = _resolve(_module(path), name), set(), defaultdict(list), set()
    actions, strings = set(), set()

    def follow_if_named(member, module, node):
        (todo if member in named or member.startswith("__") else members[member]).append((module, node))

    while todo:
        module, node = todo.pop()
        if node in seen or node in module.parameter_uses:
            continue
        seen.add(node)
        if isinstance(node, ast.Name):
            todo += _resolve(module, node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
            actions.add(module.actions.get(node.value))
        elif isinstance(node, ast.Attribute) and node.attr in ("consume", "handled_by"):
            continue  # following the Queue or Operation would charge its receiver with `send` or `call`
        elif isinstance(node, ast.Attribute):
            todo += _resolve(module, getattr(node.value, "id", ""), node.attr) + members.pop(node.attr, [])
            named.add(node.attr)
            actions.add(module.actions.get(node.attr))
        elif isinstance(node, ast.Call) and (fields := _RECORDS.get(ast.unparse(node.func))):
            for field, value in [*zip(fields, node.args, strict=False), *((k.arg, k.value) for k in node.keywords)]:
                follow_if_named(field, module, value)
            todo.append((module, node.func))
            continue
        for child in ast.iter_child_nodes(node):
            if isinstance(node, ast.ClassDef) and isinstance(child, ast.FunctionDef) and not node.bases:
                follow_if_named(child.name, module, child)
            else:
                todo.append((module, child))
    return actions - {None}, strings
