"""The gauges that the alarms watch, and what a running stack leaves for `sam local invoke`."""

import json
from contextlib import closing

import pytest

from backroom.backbone.monitoring import metrics
from backroom.backbone.stores import database as db
from backroom.local.stack.stack import Stack
from backroom.operations import pipelines
from support import documents, worlds
from support.api import Api, tick


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    """A stack on which no other test leaves work."""
    with Stack(tmp_path_factory.mktemp("quiet"), pipelines=["conversion", "captcha", "pricing"]) as stack:
        yield stack


def test_each_gauge_follows_its_pipeline_and_the_worst_is_published_for_the_alarms(quiet, capsys):
    with closing(Api(quiet.client.url, quiet.client.key)) as api, worlds.of_stack(quiet):
        assert api.convert(api.send(b""))["status"] == "failed"
        api.set(conversion={"paused": True}, pricing={"paused": True}, captcha={"stock": 100_000})
        api.post("/v1/conversions", {"source": api.send(documents.word("waiting"))})
        db.run("UPDATE jobs SET queued_at = now() - interval '1 hour'")
        for sku in "ab":
            api.post("/v1/pricing/changes", {"skus": [{"id": sku, "price": "1", "currency": "CNY"}]})
        api.post("/v1/captcha/sites", {"name": "shop", "hostnames": ["shop.example"], "types": ["click_text"]})
        gauges = {pipeline.name: pipeline.gauges() for pipeline in pipelines.deployed()}
        api.set(captcha={"stock": 0})
        capsys.readouterr()
        with worlds.of({"POWERTOOLS_METRICS_DISABLED": "false"}):
            metrics.publish(gauges)
    written = {each["Pipeline"]: each for each in map(json.loads, capsys.readouterr().out.splitlines())}
    assert [written[name]["Backlog"] for name in ("conversion", "pricing", "all")] == [[1], [2], [2]]
    assert written["all"]["BacklogSeconds"] == written["conversion"]["BacklogSeconds"] >= [3600]
    assert (written["all"]["Failed"], written["pricing"]["Failed"]) == ([1], [0])
    assert written["captcha"]["StockPercent"] < [25]
    (definition,) = written["all"]["_aws"]["CloudWatchMetrics"]
    assert (definition["Namespace"], definition["Dimensions"]) == ("backroom/backroom", [["Pipeline"]])


def test_no_metric_reaches_the_local_log(quiet):
    tick(quiet, "Sweeper")
    assert "CloudWatchMetrics" not in quiet.folder.log.read_text()


def test_a_running_stack_leaves_each_functions_variables_for_its_owner_alone(quiet):
    quiet.publish()
    written = json.loads(quiet.folder.variables.read_text())
    assert quiet.folder.variables.stat().st_mode & 0o777 == 0o600
    assert "Renderer" not in written
    with worlds.of(quiet.cloud.environment() | {"AWS_ENDPOINT_URL": "http://127.0.0.1:1"} | written["Sweeper"]):
        assert db.value("SELECT count(*) FROM keys")
