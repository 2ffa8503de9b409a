import json

import pytest

from support import launcher
from support.api import unique


@pytest.mark.parametrize(("number", "shown"), [("NaN", "NaN"), ("-Infinity", "-Infinity"), ("1e999", "Infinity")])
def test_a_number_that_json_does_not_allow_is_named(stack, tmp_path, number, shown):
    (tmp_path / "prices.json").write_text(f'{{"skus": [{{"id": "A", "price": {number}, "currency": "EUR"}}]}}')
    done = launcher.run("prices", "import", tmp_path / "prices.json", "--data", stack.folder.path)
    assert done.returncode == 1
    assert f"skus[0].price is {shown}" in done.stderr


@pytest.mark.parametrize("environment", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_output_is_whole_where_the_locale_is_not_utf_8(api, stack, environment):
    name = unique("店铺 − ")
    api.post("/v1/keys", {"name": name, "scopes": ["pricing"]})
    table, listed = (
        launcher.run("keys", *options, "--data", stack.folder.path, environment=environment)
        for options in ([], ["--json"])
    )
    assert name in table.stdout
    assert name in [key["name"] for key in json.loads(listed.stdout)]
