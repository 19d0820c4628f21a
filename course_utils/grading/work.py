"""The files that one student handed in."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from course_utils.files import walk

MAX_BYTES = 100 * 2**20
MAX_FILES = 1000
MAX_PATH = 500
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")
_CLUTTER = re.compile(
    r"(^|/)(\.ipynb_checkpoints|__pycache__|__MACOSX|\.DS_Store|\._[^/]*|\.[^/]*\.partial|\.git"
    r"|\.venv|site-packages|conda-meta|node_modules)(/|\Z)|(^|/)venv/(?![^/]*\.ipynb\Z)"
)


@dataclass(frozen=True)
class Work:
    files: dict[str, bytes] = field(default_factory=dict)  # by relative path, with forward slashes
    refusal: str = ""  # why the files were not read, if they were not
    is_too_large: bool = False

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    @cached_property
    def digest(self) -> str:
        return digest_of({"": self.refusal.encode()} if self.refusal else self.files)


def is_clutter(path: str) -> bool:
    """What tools leave behind, installed packages among it."""
    return bool(_CLUTTER.search(path))


def is_notebook(path: str, content: bytes) -> bool:
    """Browsers save notebooks as .json and .txt too."""
    return path.lower().endswith(".ipynb") or (
        b"{" in content[:5] and (b'"cell_type"' in content or b'"nbformat"' in content)
    )


def digest_of(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name!a} {len(content)} ".encode())
        digest.update(content)
    return digest.hexdigest()[:32]


def read_work(folder: Path, is_bounded: bool = True) -> Work:
    """The regular files under `folder`. Links are never followed: one could point at a solution."""
    try:
        return _read(folder, is_bounded)
    except OSError as error:
        return Work(refusal=f"its files cannot be read: {error.strerror}")


def _read(folder: Path, is_bounded: bool) -> Work:
    files: dict[str, bytes] = {}
    size = 0
    for count, (path, entry) in enumerate(walk(folder, is_clutter), 1):
        is_file = entry.is_file(follow_symlinks=False)
        size += entry.stat().st_size if is_file else 0
        if is_bounded and (size > MAX_BYTES or count > MAX_FILES or len(path) > MAX_PATH):
            limits = f"{MAX_BYTES >> 20} MB, {MAX_FILES} files or paths of {MAX_PATH} characters"
            return Work(refusal=f"its files are past the limit of {limits}", is_too_large=True)
        if is_file:
            files[path] = Path(entry).read_bytes()
    return Work(files)
