"""The rules of the source's layout that import-linter cannot check."""

import ast
import re

import pytest

from backroom.local import project
from support.formation import FUNCTIONS

SOURCES = {
    path.relative_to(project.ROOT): path.read_text()
    for root in ("functions", "layers")
    for path in sorted((project.ROOT / root).rglob("*.py"))
    if "migrations" not in path.relative_to(project.ROOT).parts
}
SQL = re.compile(
    r"\b(SELECT\s|INSERT INTO|DELETE FROM|UPDATE \S+ SET|(CREATE|ALTER|DROP|LOCK)( TEMP\w*)? TABLE|FOR UPDATE"
    r"|WHERE\s|ORDER BY|ON CONFLICT|SET LOCAL)"
)
# All other functions of backbone/stores/database.py run a statement that their caller gives them.
OPEN_TO_ALL = {"transaction", "lock", "try_lock", "acquire_slot", "separate_connection"}


def is_store(path):
    return "store" in path.parts or any(map(path.match, ("store.py", "*_store.py", "stores/database.py")))


def sql_in(source):
    """The numbers of the lines that hold SQL or run it. Docstrings and comments may speak of it."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    uses = [node for node in nodes if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "db"]
    holding = {node.lineno for node in strings if node not in docstrings and SQL.search(node.value)}
    return sorted(holding | {node.lineno for node in uses if node.attr not in OPEN_TO_ALL})


def test_sql_is_found_in_strings_and_calls_but_not_in_docstrings():
    source = '"""SELECT one."""\nDUE = f"FROM {table} WHERE due"\ndb.run(statement)\ndb.lock("name")\n'
    assert sql_in(source) == [2, 3]


def test_sql_stands_only_in_store_modules():
    outside = {str(path): sql_in(source) for path, source in SOURCES.items() if not is_store(path)}
    assert len(outside) > 100
    assert {path: lines for path, lines in outside.items() if lines} == {}


def test_the_backbone_names_no_pipeline():
    backbone = {str(path): source.lower() for path, source in SOURCES.items() if path.parts[0] == "layers"}
    assert backbone
    assert [(path, name) for path, source in backbone.items() for name in project.PIPELINES if name in source] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_functions_handler_module_has_its_name(name):
    handler = FUNCTIONS[name].get("Handler") or FUNCTIONS[name]["ImageConfig"]["Command"][0]
    part, snake_case = handler.split(".")[1], re.sub("(?<!^)(?=[A-Z])", "_", name).lower()
    assert handler == f"backroom.{part}.handlers.{snake_case}.handler"
    assert (project.ROOT / f"functions/backroom/{part}/handlers/{snake_case}.py").is_file()
