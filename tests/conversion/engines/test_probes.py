"""The health probes, without a stack."""

import os
import venv

from backroom.conversion.engines import runner
from backroom.conversion.engines.chromium.client import BROWSER
from backroom.conversion.engines.libreoffice.client import OFFICE
from backroom.conversion.health import probes


def test_a_probe_starts_no_browser():
    assert (probes._works("chromium"), BROWSER.is_running) == (True, False)


def test_the_fallback_engines_stay_loaded_only_if_they_were_in_use():
    runner._SHARED_PROCESS.stop()
    with runner.without_keeping_libraries():
        assert probes._works("rdocx")
        with runner.without_keeping_libraries():
            assert probes._works("calamine")
        assert runner._SHARED_PROCESS.is_running
    assert not runner._SHARED_PROCESS.is_running


def test_libreoffice_starts_though_another_python_is_first_on_the_path(tmp_path, monkeypatch):
    venv.create(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    OFFICE.stop()
    try:
        assert probes._works("libreoffice")
    finally:
        OFFICE.stop()
