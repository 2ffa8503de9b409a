"""One server: behind a real reverse proxy, with children that die, and backed up while it works."""

import os
import re
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from backroom.backbone import limits
from backroom.backbone.engines import processes
from backroom.backbone.files.store import BACKUP_LOCK
from backroom.local import project
from backroom.local.commands.prices.api import apply
from backroom.local.stack.services.service import free_port
from support import captcha, documents
from support.api import Api, eventually, tick
from support.launcher import run, up

PAGE = (project.ROOT / "docs/one-server.md").read_text()
PROXIES = Path(sys.prefix) / "proxies/usr"


def documented(language, port):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1].replace("8400", str(port))


def caddy(folder, port, behind):
    site = documented("caddyfile", behind).replace("backroom.shop.example", f"http://localhost:{port}")
    (folder / "Caddyfile").write_text("{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n}\n" + site)
    return [PROXIES / "bin/caddy", "run"]


def nginx(folder, port, behind):
    """Under a path, which it strips, and with its default of passing on no Host."""
    location = documented("nginx", behind).replace("location /", "location /back/").replace(f"{behind};", f"{behind}/;")
    paths = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"access_log off; {paths} server {{ listen 127.0.0.1:{port}; {location} }}"
    (folder / "conf").write_text(f"daemon off; master_process off; pid pid; events {{}} http {{ {server} }}")
    return [PROXIES / "sbin/nginx", "-p", folder, "-e", "log", "-c", "conf"]


@contextmanager
def proxying(command, folder, port):
    if not command[0].exists():
        pytest.skip(f"scripts/test_tools.sh has not unpacked {command[0].name}")
    proxy = processes.start(command, cwd=folder, env={"HOME": str(folder)}, stderr=subprocess.DEVNULL)
    try:
        with socket.socket() as probe:
            eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
        yield
    finally:
        processes.stop(proxy)


@pytest.mark.parametrize(("proxy", "base"), [(caddy, ""), (nginx, "/back")])
@pytest.mark.thorough
def test_everything_works_through_a_proxy_and_every_url_is_the_public_one(tmp_path, proxy, base):
    port, behind = free_port(), free_port()
    public = f"http://localhost:{port}{base}"
    with (
        proxying(proxy(tmp_path, port, behind), tmp_path, port),
        up(tmp_path / "data", "--only", "captcha,pricing", "--public-url", f"{public}/", port=behind) as stack,
        closing(Api(public, stack.api.key)) as api,
    ):
        (tmp_path / "größe & more.bin").write_bytes(content := os.urandom(limits.REQUEST_BYTES + 1))
        file = api.get(f"/v1/files/{api.upload(tmp_path / 'größe & more.bin')}")
        link = api.post(f"/v1/files/{file['id']}/links", {})
        accepted = api.raw("POST", "/v1/pricing/changes", json={"skus": [{"id": "a", "price": "1", "currency": "CNY"}]})
        assert accepted.headers["Location"] == f"{base}/v1/pricing/changes/{accepted.json()['id']}"
        api.set(captcha={"stock": 1})
        site = {"name": "a", "hostnames": ["shop.example"], "types": ["slider"], "challenges_per_minute": 1}
        site = api.post("/v1/captcha/sites", site)
        picture = captcha.challenge(api, site)["media"][0]
        assert all(url.startswith(f"{public}/") for url in (file["url"], link["url"], picture))
        assert api.fetch(file) == api.fetch(link) == content
        assert api.fetch({"url": picture})[6:10] == b"JFIF"

        for url in (file["url"].partition("?")[0], file["url"].replace(file["id"], "file_other")):
            assert api.raw("GET", url, keyed=False).status_code == 403
        for path in ("/_ministack/health", "/2015-03-31/functions/", "/backroom-code/"):
            assert api.raw("GET", path, keyed=False).json()["code"] == "not_found"

        def ask(through, forwarded_for):
            headers = captcha.ORIGIN | {"X-Forwarded-For": forwarded_for}
            return through.raw("POST", "/captcha/challenges", headers=headers, json={"sitekey": site["sitekey"]})

        assert 429 in {ask(api, f"203.0.113.{claimed}").status_code for claimed in range(3)}
        assert ask(stack.api, "203.0.113.9").status_code == 201  # as the proxy would pass on another visitor


@pytest.mark.parametrize("url", ["shop.example", "https://shop.example/v1", "https://shop.example/?a"])
def test_a_public_url_that_cannot_work_is_refused(tmp_path, url):
    assert run("up", "--data", tmp_path, "--public-url", url).returncode == 2


@pytest.mark.thorough
def test_health_names_the_store_that_is_out_and_each_dead_child_is_started_again(tmp_path):
    def health():
        reply = stack.api.raw("GET", "/health", keyed=False)
        return reply.status_code, reply.json().get("status")

    with up(tmp_path, "--only", "pricing") as stack:
        apply(stack.api, {"skus": [{"id": "mug", "price": "9.50", "currency": "CNY"}]})
        file_id = stack.api.send(b"kept")
        assert health() == (200, "ok")
        for name, reads, said in [("Redis", 200, (200, "degraded")), ("PostgreSQL", 503, (503, "down"))]:
            family = [stack.child(name), *stack.child(name).children()]
            for process in family:
                process.suspend()
            with ThreadPoolExecutor() as pool:
                read = pool.submit(stack.api.raw, "GET", "/v1/prices?sku=mug")
                assert (health(), read.result().status_code) == (said, reads)
            processes.kill(family)
            eventually(lambda: health() == (200, "ok"))
        for name in ("ministack", "the fork server"):
            before = stack.cloud
            stack.child(name).kill()
            eventually(lambda before=before: stack.cloud != before)
        apply(stack.api, {"skus": [{"id": "mug", "price": "8.00"}]})
        assert stack.api.get("/v1/prices", sku="mug")["prices"][0]["total"] == "8.00"
        assert stack.api.fetch(stack.api.get(f"/v1/files/{file_id}")) == b"kept"


@pytest.mark.thorough
def test_a_backup_of_a_working_stack_restores_whole(tmp_path, mock):
    old, new, backup = tmp_path / "old", tmp_path / "new", tmp_path / "backups/backup.zip"
    with up(old, "--only", "conversion,pricing") as stack:
        api = stack.api
        apply(api, {"skus": [{"id": "mug", "price": "9.50", "currency": "CNY"}]})
        source, erased = api.send(documents.word("kept")), api.send(b"erased")
        done = api.convert(source)
        api.set(conversion={"paused": True}, outbound={"allow": [mock.address]})
        api.post("/v1/webhooks", {"url": mock.url, "events": ["conversion.completed"]})
        waiting = api.post("/v1/conversions", {"source": source, "to": "text"})
        with stack.database() as database:
            database.run("SELECT pg_advisory_lock(:lock)", lock=BACKUP_LOCK)
            api.call("DELETE", f"/v1/files/{erased}")
            assert (old / "s3/uploads" / erased).exists()
        with ThreadPoolExecutor() as pool:
            taken = pool.submit(run, "backup", backup, "--data", old)
            while not taken.done():
                api.call("DELETE", f"/v1/files/{api.send(b'comes and goes')}")
        assert (taken.result().returncode, backup.stat().st_mode & 0o777) == (0, 0o600), taken.result().stderr
        assert tick(stack, "Sweeper")["purged"]
        assert not (old / "s3/uploads" / erased).exists()
        assert "not a backup" in run("backup", old / "secrets.json", "--data", old).stderr
    assert f"files/uploads/{erased}" not in zipfile.Path(backup).root.namelist()
    assert "already holds" in run("restore", backup, "--data", old).stderr

    whole = backup.read_bytes()
    (tmp_path / "damaged").write_bytes(whole.replace(b"%PDF", b"%PDG"))
    assert "is damaged" in run("restore", tmp_path / "damaged", "--data", new).stderr
    assert run("restore", backup, "--data", new).returncode == 0
    with up(new, "--only", "conversion,pricing") as stack:
        assert stack.api.key == api.key
        api = stack.api
        assert api.get("/v1/prices", sku="mug")["prices"][0]["total"] == "9.50"
        assert documents.pages_of(api.fetch(api.get(f"/v1/jobs/{done['id']}")["result"]["files"][0])) == ["kept"]
        api.set(conversion={"paused": False})
        assert api.fetch(api.finish("/v1/jobs", waiting)["result"]["files"][0]).strip() == b"kept"
        eventually(lambda: any(waiting["id"].encode() in each.body for each in mock.received))
