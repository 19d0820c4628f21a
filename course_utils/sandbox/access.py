"""Whether this system can confine a process, and which files a confined one may read."""

import os
import platform
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/share /usr/local/lib
    /etc/alternatives /etc/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""


def why_not_confinable() -> str | None:
    if sys.platform != "linux":
        return f"confining needs Linux, and this is {platform.system()}"
    from course_utils.sandbox import landlock

    if landlock.version() < landlock.OLDEST:
        return f"confining needs the Landlock of Linux 6.2, which this kernel ({platform.release()}) lacks"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "confining needs the system library libseccomp, which is not installed"
    return None


def library_folders() -> list[str]:
    """The part of `sys.path` that holds installed code, as against the user's own folders."""
    homes = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    return [
        entry
        for entry in sys.path
        if Path(entry).name in ("site-packages", "dist-packages")
        or any(map(Path(entry).is_relative_to, homes))
    ]


def readable_paths(private: Iterable[str], extra: Iterable[str] = ()) -> list[str]:
    """The system's programs, Python and its packages, and `extra`; less any `private` folder inside them."""
    python = [
        os.path.join(p, part)
        for p in (sys.prefix, sys.base_prefix)
        for part in ("bin", "lib", "lib64", "pyvenv.cfg")
    ]
    wanted = {
        Path(path).resolve() for path in (*_SYSTEM.split(), *python, *library_folders(), str(PACKAGE), *extra)
    }
    hidden = [Path(path).resolve() for path in private]
    return sorted({str(part) for path in wanted if os.path.exists(path) for part in _without(path, hidden)})


def _without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with something private in it is allowed piece by piece."""
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
    elif path not in hidden and path.is_dir():
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, hidden)
