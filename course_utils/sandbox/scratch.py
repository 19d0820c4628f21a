"""A submission's scratch folder: an empty mirror of the machine, so that relative paths still hold."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from course_utils.files import walk
from course_utils.sandbox.backend import SandboxError, Site
from course_utils.sandbox.messages import Folders

MAX_FILES, MAX_FOLDERS = 5000, 200


class Size(NamedTuple):
    bytes: int = 0
    entries: int = 0
    folders: int = 0


class Scratch:
    def __init__(self, parent: str, site: Site):
        """It holds the site's files at its place, and a link from each readable name to its real path."""
        files, readable = site.files, site.readable
        self._given = Size(entries=len(files) * 20 + len(readable))
        try:
            self._root = tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)
            self.root = self._root.name
            work, home, temporary = map(self._mirror, (site.place, site.home, "/tmp"))
            self.folders = Folders(self.root, str(work), str(home), str(temporary))
            for folder in (work, home, temporary):
                folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(content)
            self._link(readable)
        except OSError as error:
            raise SandboxError(f"A scratch folder could not be made in {parent}: {error.strerror}.") from None
        self._given = self._size()

    def _mirror(self, path: str) -> Path:
        return Path(self.root, *Path(os.path.abspath(path)).parts[1:])

    def _link(self, readable: Mapping[str, str]) -> None:
        for name, target in sorted(readable.items()):
            link = self._mirror(name)
            if not link.parent.resolve().is_relative_to(os.path.realpath(self.root)):
                continue  # an earlier link covers it
            link.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(link):
                link.symlink_to(target)
            elif link.is_dir() and not link.is_symlink():
                self._link({os.path.join(name, one): os.path.join(target, one) for one in os.listdir(target)})

    def real(self, path: str) -> str:
        """What a path that the student's process names stands for on this machine."""
        return os.path.normpath(path.removeprefix(self.root))

    def written(self) -> Size:
        return Size(*(now - given for now, given in zip(self._size(), self._given, strict=True)))

    def _size(self) -> Size:
        """A folder that is made unreadable counts as too many entries."""
        size, entries, folders, too_many = 0, 0, 0, self._given.entries + MAX_FILES + 1
        try:
            for _, entry in islice(walk(self.root), too_many):
                entries += 1
                if entry.is_dir(follow_symlinks=False):
                    folders += 1
                else:
                    with suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_size
        except FileNotFoundError:  # the run is over
            pass
        except OSError:
            entries = too_many
        return Size(size, entries, folders)

    def require_room(self, size: float) -> None:
        if shutil.disk_usage(self.root).free < size:
            raise SandboxError(f"The disk that holds {tempfile.gettempdir()} is full.")

    def remove(self) -> None:
        self._root.cleanup()
