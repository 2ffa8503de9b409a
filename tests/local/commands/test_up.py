"""`backroom up` as a user runs it."""

import json
import signal
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from backroom.backbone.engines import processes
from backroom.local.commands.prices.api import apply
from support import documents
from support.api import Api, eventually
from support.launcher import BACKROOM, up


def test_it_listens_on_loopback_shows_logs_and_leaves_nothing_behind_on_ctrl_c(tmp_path):
    with up(tmp_path) as stack:
        scene = {"tag": "Frame", "width": 9, "height": 9}
        stack.api.call("PUT", "/v1/templates/a", {"scene": scene})
        order = {"items": [{"template": "a", "instances": [{}]}], "output": {"engine": "chromium"}}
        stack.api.finish("/v1/submissions", stack.api.post("/v1/submissions", order))
        job = stack.api.convert(stack.api.send(documents.word("a")))
        eventually(lambda: job["id"] in (tmp_path / "stderr").read_text())

        family = [each for each in stack.family() if not processes.has_ended(each)]
        assert {"soffice.bin", "chromium", "postgres", "redis-server"} <= {each.name() for each in family}
        assert {c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
        assert stat.S_IMODE((tmp_path / "client.json").stat().st_mode) == 0o600
        scratch = Path(json.loads((tmp_path / "running.json").read_text())["scratch"])

        stack.process.send_signal(signal.SIGINT)
        assert stack.process.wait() == 0
    assert [each for each in family if not processes.has_ended(each)] == []
    assert not scratch.exists()
    assert not (tmp_path / "client.json").exists()


@pytest.mark.parametrize("victims", ["the launcher", "every process"])
@pytest.mark.thorough
def test_data_and_accepted_work_survive_kill_9(tmp_path, victims):
    with up(tmp_path, "--only", "conversion,pricing") as before:
        apply(before.api, {"skus": [{"id": "mug", "price": "9.50", "currency": "CNY"}]})
        request = {"source": before.api.send(documents.word("kept")), "cache": False}
        repeatable = {"headers": {"Idempotency-Key": "1"}}
        done = before.api.finish("/v1/jobs", before.api.post("/v1/conversions", request, **repeatable))
        jobs = [before.api.post("/v1/conversions", request)["id"] for _ in range(6)]
        family = before.family()
        before.process.kill()
        if victims == "every process":
            processes.kill(family)
        else:
            eventually(lambda: all(map(processes.has_ended, family)))
    with up(tmp_path, "--only", "conversion,pricing") as after:
        assert after.api.key == before.api.key
        assert after.api.get("/v1/prices", sku="mug")["prices"][0]["total"] == "9.50"
        assert after.api.post("/v1/conversions", request, **repeatable)["id"] == done["id"]
        for job_id in [done["id"], *jobs]:
            (file,) = after.api.wait(f"/v1/jobs/{job_id}")["result"]["files"]
            assert documents.pages_of(after.api.fetch(file)) == ["kept"]


@pytest.mark.thorough
def test_a_second_stack_needs_its_own_folder_and_port_and_then_runs_beside_the_first(stack, tmp_path):
    port = stack.client.url.rpartition(":")[2]
    for options, said in [
        ([stack.folder.path, "--port", "0"], "already running"),
        ([tmp_path, "--port", port], "taken"),
    ]:
        refused = subprocess.run([BACKROOM, "up", "--data", *options], capture_output=True, text=True)
        assert (refused.returncode, said in refused.stderr) == (1, True)
    with up(tmp_path, "--only", "conversion") as second:
        assert list(second.api.get("/v1/status")) == ["conversion"]
        assert second.api.refusal("GET", "/v1/prices?sku=a").status == 404
        assert Api(second.api.url, stack.client.key).raw("GET", "/v1/status").status_code == 401
        assert len(stack.client.get("/v1/status")) == 4


@pytest.mark.thorough
def test_a_revoked_admin_key_is_replaced_at_the_next_start(tmp_path):
    with up(tmp_path, "--only", "conversion") as before:
        (first,) = before.api.get("/v1/keys")["items"]
        with closing(before.api.with_scopes("admin")) as other:
            other.call("DELETE", f"/v1/keys/{first['id']}")
    with up(tmp_path, "--only", "conversion") as after:
        assert [Api(after.api.url, each.api.key).raw("GET", "/v1/keys").status_code for each in (before, after)] == [
            401,
            200,
        ]
