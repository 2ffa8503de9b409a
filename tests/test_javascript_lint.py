"""The JavaScript check of `make lint`, on a copy of the project's configuration and scripts."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from backroom.local import project

CONSOLE = "functions/backroom/operations/console"
CLEAN = "/** @param {string} name */\nexport const shout = (name) => name.toUpperCase();\n"
IMPORTS_EXEMPT = 'import { old } from "./old.js";\n\nold(1);\n\n'

pytestmark = pytest.mark.skipif(not Path(sys.prefix, "javascript/installed").exists(), reason="run `make lint` first")


@pytest.fixture
def lint(tmp_path):
    """Checks one new file, beside an exempt one that has neither types nor formatting."""
    for name in ("tsconfig.json", ".gitignore"):
        shutil.copy(project.ROOT / name, tmp_path)
    config = re.sub(r'^\s*"!.*\n', "", (project.ROOT / "biome.jsonc").read_text(), flags=re.MULTILINE)
    (tmp_path / "biome.jsonc").write_text(config.replace("\n    ]", f'\n      "!{CONSOLE}/old.js"\n    ]'))
    (tmp_path / CONSOLE).mkdir(parents=True)
    (tmp_path / CONSOLE / "old.js").write_text("export const old=(untyped)=>untyped\n")

    def run(source):
        (tmp_path / CONSOLE / "new.js").write_text(source)
        script = project.ROOT / "scripts/lint_javascript.py"
        return subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_clean_new_file_passes_though_it_imports_an_exempt_one(lint):
    done = lint(IMPORTS_EXEMPT + CLEAN)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("imports", ["", IMPORTS_EXEMPT], ids=["alone", "importing"])
@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (CLEAN.replace("toUpperCase", "toFixed"), "'toFixed' does not exist"),
        (CLEAN.partition("\n")[2], "implicitly has an 'any' type"),
        (CLEAN.replace(" => ", "=>"), "Formatter would have printed"),
    ],
    ids=["wrong type", "no type", "bad format"],
)
def test_a_new_file_with_a_fault_fails(lint, imports, source, complaint):
    done = lint(imports + source)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert "old.js(" not in done.stderr


def test_an_exemption_does_not_outlive_its_file(lint, tmp_path):
    (tmp_path / CONSOLE / "old.js").unlink()
    done = lint(CLEAN)
    assert (done.returncode, "old.js is gone" in done.stderr) == (1, True)
