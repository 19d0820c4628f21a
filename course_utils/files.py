"""Reading and writing files the same way everywhere."""

import os
import shutil
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a run killed midway leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    os.replace(partial, path)


def walk(root: Path | str, skip: Callable[[str], bool] | None = None) -> Iterator[tuple[str, os.DirEntry]]:
    """All under `root`, by relative path. Unlike os.walk it is lazy, and an unreadable folder is an error."""
    pending = [""]
    for folder in pending:
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    if not (skip and skip(folder + entry.name)):
                        yield folder + entry.name, entry
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(f"{folder}{entry.name}/")
        except (FileNotFoundError, NotADirectoryError):  # a running process may have just removed it
            if not folder:
                raise


def stage(folder: Path, files: Mapping[str, bytes], copies: Mapping[str, Path] | None = None) -> Path:
    """Write `files` beside `folder`, so that they can take its place in one step.

    Those that have `copies` on disk are linked to them, where the file system allows it.
    """
    staged = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    for name, content in files.items():
        if "/" in name:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link((copies or {})[name], staged / name)
        except (KeyError, OSError):
            (staged / name).write_bytes(content)
    return staged


def read_toml(path: Path) -> dict[str, Any]:
    """The settings in `path`, or none if there is no such file."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise CourseError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{path.name} is not valid TOML: {error}") from None
