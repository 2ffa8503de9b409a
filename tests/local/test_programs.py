import dataclasses
import os
import re
import sys

import pytest

from backroom.local import npm, programs, project
from backroom.local.terminal import Failed


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """Nothing is installed until the `apt-get` here has been called. Each command notes its call."""
    calls = tmp_path / "calls"
    for name in ("apt-get", "sudo"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {calls}\n')
        (tmp_path / name).chmod(0o755)
    (tmp_path / "env").symlink_to("/usr/bin/env")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(
        programs, "PROGRAMS", [dataclasses.replace(each, is_installed=calls.exists) for each in programs.PROGRAMS]
    )
    monkeypatch.setattr(npm, "build_bundles", lambda: None)  # it would need the real PATH
    return calls


@pytest.mark.parametrize(("user", "first_word"), [(0, "apt-get"), (1000, "sudo")])
def test_only_what_the_chosen_pipelines_need_is_installed(bare_machine, monkeypatch, user, first_word):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    programs.ensure(["pricing"], yes=True)
    programs.ensure(["pricing"], yes=True)
    _, install = bare_machine.read_text().splitlines()
    assert re.fullmatch(rf"{first_word} .* install .*=300 postgresql redis-server npm", install)


def test_the_small_profile_needs_no_redis(bare_machine):
    programs.ensure(["pricing"], yes=True, profile="small")
    assert bare_machine.read_text().endswith("=300 postgresql npm\n")


def test_nothing_is_installed_unasked(bare_machine):
    with pytest.raises(Failed, match=r"PostgreSQL, Redis, npm[.] Run: backroom setup --yes --only pricing"):
        programs.ensure(["pricing"], yes=False)
    assert not bare_machine.exists()


def test_macos_is_given_one_brew_line(bare_machine, monkeypatch):
    (bare_machine.parent / "apt-get").unlink()
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Failed) as advice:
        programs.ensure(project.PIPELINES, yes=True)
    (line,) = [line for line in str(advice.value).splitlines() if "brew install" in line]
    assert {"redis", "libreoffice", "google-chrome", "espeak-ng"} <= set(line.split())
