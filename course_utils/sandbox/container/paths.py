"""The host's paths as the container knows them. On Windows, a drive or a share becomes a top folder."""

import posixpath
import re
from pathlib import PurePath, PureWindowsPath

_SHARE = "/UNC"


def inside(path: PurePath) -> str:
    text = path.as_posix()
    if not path.drive:
        return text
    return f"{_SHARE}{text[1:]}" if text.startswith("//") else f"/{text}"


def outside(path: str) -> str:
    path = "/" + posixpath.normpath(path).lstrip("/")
    if re.match(r"/[A-Za-z]:/", path):
        return str(PureWindowsPath(path[1:]))
    if path.startswith(f"{_SHARE}/"):
        return str(PureWindowsPath("/" + path.removeprefix(_SHARE)))
    return path
