"""The files that one student handed in."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

MAX_BYTES = 100 * 2**20
MAX_FILES = 1000
MAX_PATH = 500
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")
_CLUTTER = {".ipynb_checkpoints", "__pycache__", "__MACOSX", ".DS_Store", ".git", ".venv"}


@dataclass(frozen=True)
class Work:
    files: dict[str, bytes] = field(default_factory=dict)  # by relative path, with forward slashes
    refusal: str = ""  # why the files were not read, if they were not
    is_too_large: bool = False

    @cached_property
    def digest(self) -> str:
        return digest_of({"": self.refusal.encode()} if self.refusal else self.files)


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._") or (name.startswith(".") and name.endswith(".partial"))


def digest_of(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name!a} {len(content)} ".encode())
        digest.update(content)
    return digest.hexdigest()[:32]


def read_work(folder: Path) -> Work:
    """The regular files under `folder`. Links are never followed: one could point at a solution."""
    try:
        return _read(folder)
    except OSError as error:
        return Work(refusal=f"its files cannot be read: {error.strerror}")


def _read(folder: Path) -> Work:
    files: dict[str, bytes] = {}
    size, count, pending = 0, 0, [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(os.path.join(folder, prefix))):
            if is_clutter(entry.name):
                continue
            count += 1
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False):
                size += entry.stat().st_size
                if size <= MAX_BYTES:
                    files[prefix + entry.name] = Path(entry).read_bytes()
            if size > MAX_BYTES or count > MAX_FILES or len(prefix + entry.name) > MAX_PATH:
                limits = f"{MAX_BYTES >> 20} MB, {MAX_FILES} files or paths of {MAX_PATH} characters"
                return Work(refusal=f"its files are past the limit of {limits}", is_too_large=True)
    return Work(files)
