"""The packages that come from npm, and the scripts for browsers that are bundled from them."""

import json
import shutil
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from backroom import captcha
from backroom.composition.rendering import installation as rendering
from backroom.local.project import is_needed
from backroom.local.terminal import Failed, run_visibly

_FUNCTIONS = Path(captcha.__file__).parents[1]
_BUILD_SCRIPT = _FUNCTIONS / "browser/build.sh"
_BUILD_STAMP = _FUNCTIONS / "browser/dist/built"
_SOURCE_SUFFIXES = (".js", ".css", ".json", ".sh")


@dataclass(frozen=True)
class Packages:
    name: str
    pipelines: Sequence[str]  # empty if every stack needs them
    pins: Path  # a package.json
    folder: Path

    def are_installed(self) -> bool:
        pins = json.loads(self.pins.read_bytes())["dependencies"]
        return all(self._installed_version(package) == version for package, version in pins.items())

    def install(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.pins, self.folder / "package.json")
        except PermissionError as error:
            raise Failed(f"{self.folder} cannot be written; install backroom in a virtual environment") from error
        quiet = ("--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error")
        run_visibly(["npm", "install", "--prefix", str(self.folder), *quiet])

    def _installed_version(self, package: str) -> str | None:
        manifest = self.folder / "node_modules" / package / "package.json"
        return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None


RENDERING = Packages("Leafer and a face detector", ("composition",), rendering.PINS, rendering.NPM_FOLDER)
BROWSER = Packages(
    "esbuild and the libraries for browsers",
    (),
    _FUNCTIONS / "browser/package.json",
    Path(sys.prefix) / "share/backroom/browser",
)


def missing(pipelines: Collection[str]) -> list[Packages]:
    return [each for each in (RENDERING, BROWSER) if is_needed(each.pipelines, pipelines) and not each.are_installed()]


def build_bundles() -> None:
    """Bundle the scripts for browsers, unless no source has changed since the last time."""
    sources = [
        path
        for path in _FUNCTIONS.rglob("*")
        if path.suffix in _SOURCE_SUFFIXES and "dist" not in path.relative_to(_FUNCTIONS).parts
    ]
    if _BUILD_STAMP.exists() and _BUILD_STAMP.stat().st_mtime >= max(path.stat().st_mtime for path in sources):
        return
    run_visibly(["sh", str(_BUILD_SCRIPT), str(BROWSER.folder)])
    _BUILD_STAMP.parent.mkdir(exist_ok=True)
    _BUILD_STAMP.touch()
