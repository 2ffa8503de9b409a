"""The manual's examples run, its links lead somewhere, and it names every code, event and setting."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from backroom.local import project
from backroom.operations.api import webhooks

PAGES = {path: path.read_text() for path in [project.ROOT / "README.md", *sorted(project.ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())
# These install, start, restore or deploy a stack. tests/local and tests/deployment do that.
ELSEWHERE = re.compile(r"^(make|sam|backroom (up|backup|demo)) ", re.MULTILINE)


def examples(path):
    return [block for block in re.findall("```sh\n(.*?)```", PAGES[path], re.DOTALL) if not ELSEWHERE.search(block)]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda path: path.name)
def test_a_pages_examples_run_in_their_order(page, stack, api, tmp_path):
    (tmp_path / "examples").symlink_to(project.ROOT / "examples")
    script = "".join([examples(project.ROOT / "docs/api.md")[0], *examples(page)])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script],
        cwd=tmp_path,
        env={"PATH": path, "HOME": str(tmp_path), "BACKROOM_DATA": str(stack.folder.path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = Path(os.path.normpath(page.parent / file)) if file else page
        headings = re.findall("^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
        assert target.exists(), file
        assert anchor in ["", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)], file


def test_every_error_code_and_event_is_in_the_manual():
    source = "".join(
        path.read_text() for root in ("functions", "layers") for path in (project.ROOT / root).rglob("*.py")
    )
    codes = re.findall(r'(?:Problem\(\s*\d+,|Permanent\(|EngineFailed\(|Retryable\(|Error\(code=)\s*"(\w+)"', source)
    assert len(codes) > 50
    assert {name for name in [*codes, *webhooks.EVENTS] if f"`{name}`" not in MANUAL} == set()


def test_every_setting_is_in_the_manual(api):
    names = {name for section in api.get("/v1/settings").values() for name in section}
    assert {name for name in names if not re.search(rf"[`.]{name}[`.]", MANUAL)} == set()


@pytest.mark.parametrize("page", ["architecture.md", "contributing.md"])
def test_the_source_files_that_a_maintainers_page_names_exist(page):
    named = set(re.findall(r"`(\w+/[\w/.]*)`", PAGES[project.ROOT / "docs" / page])) - {"handlers/", "api/", "store/"}
    roots = [project.ROOT / root for root in (".", "functions/backroom", "layers/backbone/backroom")]
    assert len(named) > 10
    assert {name for name in named if not any((root / name).exists() for root in roots)} == set()
