"""Which files `backroom convert` reads, and where it writes their results."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer

from backroom.backbone import limits
from backroom.conversion.rules.formats import SUFFIXES
from backroom.local.terminal import Failed, progress

_PHOTO_SUFFIXES = {"jpg", "jpeg", "png", "webp", "heic", "heif", "avif", "gif", "bmp"}


def to_merge(given: Sequence[Path], result: Path) -> list[Path]:
    """The files in the order given. A folder's documents and photos come by name, with 2 before 10."""
    if result.suffix.lower() != ".pdf" or result.resolve() in [path.resolve() for path in given]:
        raise typer.BadParameter("it must be a .pdf, and not one of the inputs", param_hint="--merge")

    def by_name(path: Path) -> list[str | int]:
        return [int(run) if at % 2 else run for at, run in enumerate(re.split("([0-9]+)", str(path).casefold()))]

    folders = ([path for path, _ in documents([root], root, SUFFIXES | _PHOTO_SUFFIXES)] for root in given)
    found = [path for paths in folders for path in sorted(paths, key=by_name) if path.resolve() != result.resolve()]
    if not 0 < len(found) <= limits.MERGED_SOURCES:
        raise Failed(f"a merge takes 1 to {limits.MERGED_SOURCES} files, and these are {len(found)}")
    result.parent.mkdir(parents=True, exist_ok=True)
    return found


def files_in(root: Path, out: Path) -> list[Path]:
    """All files below `root`, except hidden ones, Office's lock files and macOS's `__MACOSX` folders.

    If `out` is a subfolder of `root`, its files are left out too, as they are earlier results. If `root` is `out` or
    lies inside it, that rule would leave out everything, so it does not apply.
    """
    results = out.resolve() if not root.resolve().is_relative_to(out.resolve()) else None
    return [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(root).parts)
        and not (results and path.resolve().is_relative_to(results))
    ]


def documents(given: Sequence[Path], out: Path, suffixes: set[str]) -> Iterator[tuple[Path, Path]]:
    """Each document, with the folder for its result. Subfolders are mirrored under `out`."""
    for root in given:
        if not root.is_dir():
            yield root, out
            continue
        seen = [path.relative_to(root) for path in files_in(root, out)]
        taken = [path for path in seen if path.suffix[1:].lower() in suffixes]
        if not taken:
            raise Failed(f"{root} holds no document to convert")
        if len(taken) < len(seen):
            left = ", ".join(sorted({path.suffix or path.name for path in set(seen) - set(taken)})[:8])
            progress.print(f"{root}: passed over {len(seen) - len(taken)} of {len(seen)} files ({left})", style="dim")
        yield from ((root / path, out / path.parent) for path in taken)


def for_results(sources: Sequence[Path], folders: Sequence[Path], suffix: str, beside: Sequence[Path]) -> list[Path]:
    """A path for each result that overwrites no other result, no source, and no file in `beside`.

    Letter case is ignored, as most laptops' file systems ignore it.
    """
    taken = {str(source.resolve()).casefold() for source in (*sources, *beside)}
    reserved = {f"{source.stem}.{suffix}".casefold() for source in sources}
    paths = []
    for source, folder in zip(sources, folders, strict=True):
        path, copy = folder / f"{source.stem}.{suffix}", 1
        while str(path.resolve()).casefold() in taken or (copy > 1 and path.name.casefold() in reserved):
            copy += 1
            path = folder / f"{source.stem}-{copy}.{suffix}"
        taken.add(str(path.resolve()).casefold())
        paths.append(path)
    return paths
