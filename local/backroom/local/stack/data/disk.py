"""Free disk space: when to refuse new data, and a reserve that keeps deleting possible on a full disk."""

import contextlib
import errno
import os
from pathlib import Path

from backroom.backbone.limits import MB

_MIN_FREE_BYTES = 20 * MB  # PostgreSQL stops when it cannot make its next 16 MB log segment
_RESERVE_BYTES = 48 * MB


class DiskFull(OSError):
    def __init__(self) -> None:
        super().__init__(errno.ENOSPC, "the disk is full, or nearly")


def is_out_of_space(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


class Disk:
    """The file system that holds a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def free(self) -> int:
        stats = os.statvfs(self.folder)
        is_out_of_inodes = stats.f_files and stats.f_favail < 16
        return 0 if is_out_of_inodes else stats.f_bavail * stats.f_frsize

    def margin(self) -> int:
        """The bytes that uploads must leave free, for the database and for the results of accepted work."""
        stats = os.statvfs(self.folder)
        return min(1024 * MB, max(48 * MB, stats.f_blocks * stats.f_frsize // 10))

    def fits_upload(self, size: int) -> bool:
        return self.free() - size >= self.margin()

    def fits_result(self, size: int) -> bool:
        return self.free() - size >= self.margin() // 2

    def is_full(self) -> bool:
        return self.free() < _MIN_FREE_BYTES

    def describe(self) -> str:
        return f"the disk that holds {self.folder} is full ({self.free() // MB} MB free); free some space on it"


class Reserve:
    """A file whose only purpose is to take up space. It shrinks when something else has filled the disk."""

    def __init__(self, folder: Path) -> None:
        self._disk, self._file = Disk(folder), folder / "reserved-space"
        self._was_full = False

    def release(self, keep: int = 0) -> None:
        """Give back as much space as PostgreSQL needs to keep working, but keep at least `keep` bytes."""
        lacking, held = _MIN_FREE_BYTES - self._disk.free(), self._size()
        if lacking > 0 and held > keep:
            os.truncate(self._file, max(keep, held - lacking - MB))

    def adjust(self) -> None:
        """Shrink the reserve on a full disk, or grow it back when there is room. Call it regularly.

        Whatever is filling the disk may also take the released space. So the reserve shrinks only if the disk is full
        on two calls in a row, and half of it is kept for deletions and for the next start.
        """
        was_full, self._was_full = self._was_full, self._disk.is_full()
        if was_full and self._was_full:
            self.release(keep=_RESERVE_BYTES // 2)
        elif (missing := _RESERVE_BYTES - self._size()) > 0 and self._disk.fits_upload(missing):
            block = os.urandom(MB)  # zeros would take no space on a file system that compresses
            with contextlib.suppress(OSError), self._file.open("ab") as file:
                for start in range(0, missing, MB):
                    file.write(block[: missing - start])

    def _size(self) -> int:
        return self._file.stat().st_size if self._file.exists() else 0
