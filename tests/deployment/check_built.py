"""`make check-deploy`: a local stack whose every function runs from what would be deployed, and from nothing else.

It takes minutes and needs root, so its name keeps it out of `make test`.
"""

import ast
import io
import json
import os
import platform
import shlex
import shutil
import subprocess
from contextlib import closing
from unittest.mock import patch

import pytest
from PIL import Image

from backroom.backbone import limits
from backroom.backbone.stores import tls
from backroom.local import project
from backroom.local.demo import tour
from backroom.local.stack import template
from backroom.local.stack.stack import Stack
from deployment import roots
from support import artwork, captcha, documents
from support.api import SAMPLES, Api, eventually, needs_samples, unique
from support.authority import Authority, as_superuser, offer_tls

SOURCE = template.load()
FUNCTIONS = template.functions(SOURCE)
IMAGES = [name for name, properties in FUNCTIONS.items() if "ImageConfig" in properties]
CACHE = project.ROOT / ".aws-sam/roots"
# The packages of Lambda's Python, except boto3, which would hide a missing requirement.
ZIP_RUNTIME = """FROM python:3.13-slim-bookworm
RUN pip install --no-cache-dir awslambdaric==4.2.3 && pip uninstall --yes pip
WORKDIR /var/task
RUN mkdir /var/task
ENV PYTHONPATH=/opt/python
ENTRYPOINT ["python", "-m", "awslambdaric"]
"""


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A certificate authority that stands in for RDS's."""
    absent = [name for name in ("sam", "debootstrap", "bwrap", "micromamba") if not shutil.which(name)]
    assert not absent, f"install {', '.join(absent)}"
    assert os.geteuid() == 0, "debootstrap needs root"
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def built(authority, tmp_path_factory):
    """Built outside .aws-sam/build, so that nobody deploys the test's certificate authority by accident."""
    folder = tmp_path_factory.mktemp("build")
    settings = {"SAM_CLI_TELEMETRY": "0", "RDS_BUNDLE": authority.pem.as_uri(), "LAYER_MACHINE": platform.machine()}
    command = ["sam", "build", "--build-dir", folder / "build", *(f"--exclude={name}" for name in IMAGES)]
    subprocess.run(command, cwd=project.ROOT, env=os.environ | settings, check=True)
    return folder / "build"


@pytest.fixture(scope="module")
def commands(authority, built):
    """The command that starts each handler."""
    CACHE.mkdir(parents=True, exist_ok=True)
    runtime, found = roots.build(ZIP_RUNTIME, CACHE, {}), {}
    for name, properties in FUNCTIONS.items():
        if name in IMAGES:
            dockerfile = project.ROOT / SOURCE["Resources"][name]["Metadata"]["Dockerfile"]
            image = roots.build(dockerfile.read_text(), CACHE, {"RDS_BUNDLE": authority.pem})
            (handler,), mounts = properties["ImageConfig"]["Command"], ()
        else:
            image, handler = runtime, properties["Handler"]
            mounts = ("--ro-bind", str(built / name), "/var/task", "--ro-bind", str(built / "Backbone"), "/opt")
        found[handler] = [*roots.on_lambda(image, *mounts), *json.loads(image.settings["ENTRYPOINT"]), handler]
    return found


@pytest.fixture(scope="module")
def stack(authority, commands, tmp_path_factory):
    cases = "".join(f"{handler}) exec {shlex.join(command)};;\n" for handler, command in commands.items())
    log = (data := tmp_path_factory.mktemp("stack")).with_name("functions.log")
    script = f'#!/bin/sh\nexec >>{shlex.quote(str(log))} 2>&1\ncase "$_HANDLER" in\n{cases}esac\n'
    with patch.object(template, "_bootstrap", lambda: template.as_bootstrap(script)), Stack(data) as running:
        # From here on, a function reaches PostgreSQL only by trusting the bundle that its build was given.
        offer_tls(running, *authority.certify("IP:127.0.0.1"))
        login = {name: value for name, value in running.postgres.login.items() if name != "sslmode"}
        running.cloud.client("secretsmanager").put_secret_value(SecretId="database", SecretString=json.dumps(login))
        yield running
    # A function goes on without Redis, a queue or the bus, so a permission that it lacks may show only here.
    said = log.read_text(errors="replace").splitlines()
    assert [line for line in said if '"level":"ERROR"' in line or "going on without" in line] == []


@pytest.fixture
def api(stack):
    with closing(Api(stack.client.url, stack.client.key)) as client:
        yield client


def test_a_function_and_its_layer_fit_in_lambda(built):
    files = [path for name in ("Api", "Backbone") for path in (built / name).rglob("*") if path.is_file()]
    size = sum(path.stat().st_size for path in files)
    print(f"{size // limits.MB} MB")
    assert size < 250 * limits.MB


def test_a_handler_is_not_root_and_can_write_only_the_temporary_folder(commands):
    probe = "id -u; for folder in /tmp /var/task /dev/shm /usr/local /var/tmp; do touch $folder/x && echo $folder; done"
    for command in commands.values():
        start = command[: command.index("python")]
        assert subprocess.run([*start, "sh", "-c", probe], capture_output=True).stdout.split() == [b"993", b"/tmp"]


@pytest.mark.parametrize("name", IMAGES)
def test_an_image_has_every_library_that_its_pipeline_imports_however_seldom(commands, name):
    (handler,) = FUNCTIONS[name]["ImageConfig"]["Command"]
    sources = (project.ROOT / "functions").joinpath(*handler.split(".")[:2]).rglob("*.py")
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    # LibreOffice's own Python has these.
    wanted = ", ".join(sorted(each for each in modules if not each.startswith(("uno", "com.", "backroom"))))
    start = commands[handler][: commands[handler].index("python")]
    subprocess.run([*start, "python", "-c", f"import {wanted}"], check=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_answers_its_sample_event(stack, name):
    event = (project.ROOT / f"events/{name}.json").read_text().replace("${BACKROOM_KEY}", stack.client.key)
    answer = stack.cloud.invoke(name, json.loads(event))
    assert answer.get("statusCode", 200) == 200
    assert not answer.get("batchItemFailures")


@pytest.mark.parametrize("pipeline", tour.STEPS)
def test_each_pipeline_does_the_demos_work(api, pipeline, tmp_path):
    assert all(file.stat().st_size for file in tour.STEPS[pipeline](api, tmp_path).files)


def test_the_functions_reach_postgresql_over_tls(stack):
    stack.catch_up()
    with as_superuser(stack) as connection:
        assert connection.run("SELECT count(*) FROM pg_stat_ssl WHERE ssl AND pid <> pg_backend_pid()")[0][0] >= 4


@pytest.mark.parametrize(("engine", "form"), [("native", "png"), ("native", "pdf"), ("chromium", "png")])
def test_each_engine_draws_a_photo_and_chinese_at_the_first_try(api, engine, form):
    card = artwork.template(api, artwork.FRAME, artwork.NAME)
    instance = {"uploads": {"photo": api.send(documents.plain(artwork.RED))}, "texts": {"name": "你好🙂"}}
    order = {"items": [{"template": card, "instances": [instance]}], "output": {"format": form, "engine": engine}}
    (item,) = api.finish("/v1/submissions", api.post("/v1/submissions", order))["items"]
    assert [attempt["outcome"] for attempt in api.get(f"/v1/jobs/{item['id']}")["attempts"]] == ["completed"]
    drawn = api.fetch(item["images"][0]["file"])
    if form == "png":
        assert Image.open(io.BytesIO(drawn)).convert("RGB").getpixel((90, 90)) == artwork.RED
    else:
        assert len(documents.pages_of(drawn)) == 1


def test_every_conversion_engine_passes_its_probe(api):
    assert [each["name"] for each in api.get("/v1/conversion/engines")["items"] if not each["healthy"]] == []


@pytest.mark.parametrize("make", [documents.word, documents.slides, lambda text: documents.sheet([text]), str.encode])
def test_libreoffice_converts_at_the_first_try(api, make):
    text = unique()
    assert text in api.printed(make(text), "file.txt" if make is str.encode else "file")


@needs_samples
def test_the_sample_documents_fail_for_no_fault_of_the_image(api):
    paths = [path for path in sorted((SAMPLES / "documents").iterdir()) if path.suffix != ".json"]
    jobs = {path.name: api.convert(api.send(path.read_bytes(), path.name)) for path in paths}
    outcomes = {name: [attempt["outcome"] for attempt in job["attempts"]] for name, job in jobs.items()}
    assert {name: each for name, each in outcomes.items() if each not in (["completed"], ["permanent"])} == {}


@pytest.mark.parametrize(
    ("kind", "language"), [("voice", "en"), ("voice", "zh"), ("click_text", "zh"), ("word_order", "ar")]
)
def test_a_captcha_is_made_and_solved(api, inside, authority, monkeypatch, kind, language):
    monkeypatch.setattr(tls, "RDS_BUNDLE", authority.pem)  # for this process, which looks the answer up
    site = {"name": unique(), "hostnames": ["www.shop.example"], "types": [kind], "languages": [language]}
    api.set(captcha={"stock": 0})
    served = captcha.challenge(api, api.post("/v1/captcha/sites", site))
    assert len(api.fetch({"url": served["media"][0]})) > 1000
    assert captcha.answer(api, served, captcha.right_answer(served))["success"]


def test_a_workbook_of_prices_is_imported_and_exported(api):
    source = api.send(documents.sheet(["sku", "price"], [sku := unique(), "3 Kč"]), "feed.xlsx")
    api.finish("/v1/pricing/changes", api.post("/v1/pricing/changes", {"source": source}))
    job = api.finish("/v1/jobs", api.post("/v1/pricing/exports", {}))
    assert sku.encode() in api.fetch(job["result"]["files"][0])


def test_a_webhook_is_delivered(api, mock):
    api.set(outbound={"allow": [mock.address]})
    api.post("/v1/webhooks", {"url": f"{mock.url}/hook", "events": ["conversion.*"]})
    job = api.convert(api.send(documents.word(unique())))
    assert eventually(lambda: [request for request in mock.received if job["id"].encode() in request.body])
