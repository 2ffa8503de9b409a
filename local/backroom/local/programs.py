"""The programs that the pipelines need, and how to install the ones that are missing."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection, Sequence
from ctypes.util import find_library
from dataclasses import dataclass

import typer

from backroom.backbone.engines import chromium
from backroom.conversion.engines.libreoffice import installation as office
from backroom.local import npm
from backroom.local.project import PIPELINES, Profile, is_needed
from backroom.local.stack.services import postgres
from backroom.local.terminal import Failed, progress, run_visibly


@dataclass(frozen=True)
class Program:
    name: str
    pipelines: Sequence[str]  # empty if every stack needs it
    is_installed: Callable[[], object]
    apt: str
    brew: str


@functools.cache
def _font_families() -> set[str]:
    if not shutil.which("fc-list"):
        return set()
    return set(subprocess.run(["fc-list", "--format", "%{family},"], capture_output=True, text=True).stdout.split(","))


def _has_office() -> bool:
    """Whether LibreOffice is there with all of its applications, and a Python that can control it."""
    if not (soffice := office.soffice()):
        return False
    applications = {path.stem for path in soffice.parents[1].glob("*/registry/*.xcd")}
    return applications >= {"writer", "calc", "impress", "draw", "math"} and bool(office.uno_python())


_DRAWING = ("composition", "conversion")
REDIS = Program(
    "Redis", ("conversion", "captcha", "pricing"), lambda: shutil.which("redis-server"), "redis-server", "redis"
)
PROGRAMS = (
    Program("PostgreSQL", (), postgres.find_bin_folder, "postgresql", "postgresql@17"),
    REDIS,
    Program("Chromium", _DRAWING, chromium.find, "chromium", "google-chrome"),
    # On Linux, skia-python cannot be imported without these two libraries, though it does not draw with them.
    Program(
        "libEGL and libGL",
        ("composition",),
        lambda: sys.platform != "linux" or all(map(find_library, ("EGL", "GL"))),
        "libegl1 libgl1",
        "",
    ),
    Program("npm", (), lambda: shutil.which("npm"), "npm", "node"),
    Program(
        "LibreOffice",
        ("conversion",),
        _has_office,
        "libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-draw libreoffice-math python3-uno",
        "libreoffice",
    ),
    Program("libvisio", ("conversion",), lambda: shutil.which("vsd2xhtml"), "libvisio-tools", "libvisio"),
    Program("librsvg", _DRAWING, lambda: shutil.which("rsvg-convert"), "librsvg2-bin", "librsvg"),
    Program(
        "FriBidi", ("captcha",), lambda: find_library("fribidi") or shutil.which("fribidi"), "libfribidi0", "fribidi"
    ),
    Program("espeak-ng", ("captcha",), lambda: shutil.which("espeak-ng"), "espeak-ng", "espeak-ng"),
    Program(
        "Noto fonts",
        (*_DRAWING, "captcha"),
        lambda: _font_families() >= {"Noto Sans", "Noto Serif", "Noto Sans Arabic"},
        "fontconfig fonts-noto-core",
        "fontconfig font-noto-sans font-noto-serif font-noto-sans-arabic font-noto-naskh-arabic font-noto-sans-hebrew "
        "font-noto-sans-devanagari font-noto-sans-thai font-noto-sans-symbols-2",
    ),
    Program(
        "CJK and emoji fonts",
        (*_DRAWING, "captcha"),
        lambda: _font_families() >= {"Noto Sans CJK SC", "Noto Serif CJK SC", "Noto Color Emoji"},
        "fonts-noto-cjk fonts-noto-color-emoji",
        "font-noto-sans-cjk font-noto-serif-cjk font-noto-color-emoji",
    ),
    Program(
        "plain emoji",
        ("conversion",),
        lambda: _font_families() & {"Symbola", "Noto Emoji"},
        "fonts-symbola",
        "font-noto-emoji",
    ),
    Program(
        "stand-ins for Office's fonts",
        _DRAWING,
        lambda: _font_families() >= {"Liberation Sans", "Carlito", "Caladea"},
        "fonts-liberation fonts-crosextra-carlito fonts-crosextra-caladea",
        "font-liberation font-carlito font-caladea",
    ),
)


def missing(pipelines: Collection[str], profile: Profile) -> list[Program]:
    _font_families.cache_clear()
    used = [each for each in PROGRAMS if profile == "standard" or each.name != REDIS.name]
    return [each for each in used if is_needed(each.pipelines, pipelines) and not each.is_installed()]


def ensure(pipelines: Collection[str], *, yes: bool, profile: Profile = "standard") -> None:
    """Install what these pipelines lack, after asking, and bundle their scripts for browsers."""
    absent, packages = missing(pipelines, profile), npm.missing(pipelines)
    if absent or packages:
        _install(pipelines, absent, packages, yes=yes)
    npm.build_bundles()


def _install(pipelines: Collection[str], absent: list[Program], packages: list[npm.Packages], *, yes: bool) -> None:
    names = ", ".join([program.name for program in absent] + [f"{each.name} (from npm)" for each in packages])
    if absent and not shutil.which("apt-get"):
        raise Failed(advice(absent, sys.platform))
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Install {names}?", default=True, err=True))):
        only = f" --only {','.join(pipelines)}" if 0 < len(pipelines) < len(PIPELINES) else ""
        raise Failed(f"not installed: {names}. Run: backroom setup --yes{only}")
    progress.print(f"Installing {names}", style="bold")
    if absent:
        _install_with_apt(absent)
    _font_families.cache_clear()
    if still_missing := [program for program in absent if not program.is_installed()]:
        raise Failed(f"apt succeeded, but {', '.join(program.name for program in still_missing)} cannot be found")
    for each in packages:
        each.install()


def advice(absent: Sequence[Program], platform: str) -> str:
    if platform == "darwin":
        return f"some programs are missing. Run:\n\n  brew install {' '.join(program.brew for program in absent)}"
    lines = "".join(f"\n  {program.name} (on Debian: {program.apt})" for program in absent)
    return f"there is no apt here. Install these with your package manager:{lines}"


def _install_with_apt(absent: Sequence[Program]) -> None:
    packages = [package for program in absent for package in program.apt.split()]
    if os.geteuid() != 0 and not shutil.which("sudo"):
        raise Failed(f"there is no sudo here. As root, run: apt-get install {' '.join(packages)}")
    sudo = ["sudo"] if os.geteuid() != 0 else []
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # A failed update is ignored: one broken apt source fails it, though the packages may still be available.
    subprocess.run([*apt, "update"], stdout=sys.stderr)
    run_visibly([*apt, "install", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300", *packages])
