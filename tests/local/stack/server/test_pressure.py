"""Large objects, a burst and stalled clients on `backroom up`, with its real limits."""

import contextlib
import hashlib
import json
import re
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import psutil
import pytest
import requests

from backroom.backbone.engines import processes
from backroom.backbone.limits import MB
from backroom.local.stack.names import CPU_BOUND_INSTANCES, FILES_BUCKET
from support import artwork, captcha, documents
from support.api import at_once, eventually
from support.launcher import up

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")]


def test_a_900_mb_object_passes_through_ministacks_process_without_being_held(tmp_path):
    with (source := tmp_path / "large").open("wb") as file:
        for number in range(900):
            file.write(number.to_bytes(2) * (MB // 2))
    with up(tmp_path / "data", "--only", "pricing") as stack, source.open("rb") as file:
        cloud = stack.cloud
        s3 = boto3.Session(cloud.access_key, cloud.secret_key).client("s3", endpoint_url=cloud.endpoint)
        s3.put_object(Bucket=FILES_BUCKET, Key="a/put", Body=file)
        s3.copy_object(Bucket=FILES_BUCKET, Key="a/copy", CopySource=f"{FILES_BUCKET}/a/put")
        s3.upload_file(str(source), FILES_BUCKET, "a/parts")
        file.seek(0)
        expected = hashlib.file_digest(file, "sha256").digest()
        for key in ("a/copy", "a/parts"):
            read = hashlib.sha256()
            for chunk in s3.get_object(Bucket=FILES_BUCKET, Key=key, Range="bytes=0-")["Body"].iter_chunks(MB):
                read.update(chunk)
            assert read.digest() == expected
        status = Path(f"/proc/{stack.child('ministack').pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 < 300 * MB
        stack.api.raw("GET", "/health").raise_for_status()
        s3.delete_objects(
            Bucket=FILES_BUCKET, Delete={"Objects": [{"Key": f"a/{n}"} for n in ("put", "copy", "parts")]}
        )
    source.unlink()


def test_a_burst_starts_a_bounded_number_of_instances_and_they_go_with_their_engines(tmp_path):
    def instances():
        return stack.child("the fork server").children()

    def named(name):
        return [each for each in engines if not processes.has_ended(each) and each.name() == name]

    with up(tmp_path) as stack:
        api = stack.api
        api.set(captcha={"stock": 2})
        site = api.post("/v1/captcha/sites", {"name": "a", "hostnames": ["shop.example"], "types": ["slider"]})
        card, document = artwork.template(api), api.send(documents.word("a"))
        acts = [
            lambda: captcha.challenge(api, site, lang="de"),
            lambda: api.get("/v1/prices", sku="a"),
            lambda: artwork.template(api),
            lambda: api.raw("POST", "/v1/previews", json={"template": card}),
            lambda: api.post("/v1/pricing/changes", {"skus": [{"id": "a", "price": "1", "currency": "EUR"}]}),
            lambda: api.convert(document, cache=False),
            lambda: artwork.submit(api, card, output={"engine": "chromium"}),
        ]
        most, engines = 0, set()
        with ThreadPoolExecutor(len(acts)) as pool:
            burst = [pool.submit(at_once, 20, act) for act in acts]
            while not all(each.done() for each in burst):
                most, engines = max(most, len(instances())), engines | set(stack.family())
                time.sleep(1)
        assert all(each.result() for each in burst)
        assert 25 < most <= 48 + 4 * CPU_BOUND_INSTANCES
        assert len(named("soffice.bin")) > 1
        assert named("chromium")
        eventually(lambda: len(instances()) <= 15 and len(named("soffice.bin")) <= 1, 90)
        # What is left of Chromium belongs to the one renderer that stays warm.
        eventually(lambda: set(named("chromium")) <= set(stack.family()))


def test_stalled_clients_are_dropped_from_the_ports_and_hold_up_nobody(tmp_path):
    def held():
        ends = set()  # both ends, since one client port can be in use towards several servers
        for process in stack.family():
            with contextlib.suppress(psutil.Error):
                ends |= {(each.raddr, each.laddr) for each in process.net_connections("tcp")}
        return [number for number, pair in enumerate(addresses) if pair in ends]

    def connect(url, data):
        line = lines.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
        addresses.append((line.getsockname(), line.getpeername()))
        line.sendall(data.encode())
        return line

    addresses = []
    with up(tmp_path, "--only", "pricing") as stack, contextlib.ExitStack() as lines:
        api, secrets = stack.api, stack.cloud.client("secretsmanager")
        upload = api.post("/v1/uploads", {"name": "a", "size": 50 * MB})
        requests.put(upload["url"], bytes(50 * MB), timeout=60).raise_for_status()
        download = api.get(f"/v1/files/{upload['id']}")["url"]
        head = f"HTTP/1.1\r\nHost: {urlsplit(api.url).netloc}\r\n"
        database = json.loads(secrets.get_secret_value(SecretId="database")["SecretString"])
        stalled = [
            *(connect(api.url, f"POST /v1/files {head}Content-Length: 999999\r\n\r\nhalf") for _ in range(200)),
            *(connect(url, "GET / HT") for url in (api.url, stack.cloud.endpoint)),
            connect(stack.cloud.endpoint, f"POST / {head}Content-Length: 9\r\n\r\nhalf"),
            connect(api.url, f"PUT {upload['url'].removeprefix(api.url)} {head}Content-Length: {50 * MB}\r\n\r\nhalf"),
            connect(api.url, f"GET {download.removeprefix(api.url)} {head}\r\n"),
            connect(secrets.get_secret_value(SecretId="cache")["SecretString"], "*2"),
            connect(f"//127.0.0.1:{database['port']}", "\0\0"),
        ]
        assert api.send(bytes(MB))
        eventually(lambda: len(held()) == len(stalled), 10)
        eventually(lambda: time.sleep(2) or not held(), 60)
        assert list((tmp_path / "s3/.drafts").iterdir()) == []
        assert len(api.fetch({"url": download})) == 50 * MB
        assert api.raw("GET", "/health").json()["status"] == "ok"  # Redis has closed our idle connections too
