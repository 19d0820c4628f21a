"""Whether this system can confine a process, and which files a confined one may read."""

import os
import platform
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_PREFIXES = (sys.prefix, sys.base_prefix)
SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/share /usr/local/lib
    /etc/alternatives /etc/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/protocols /etc/services
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
""".split()  # noqa: SIM905


def why_not_confinable() -> str | None:
    """What plainly rules out confinement without a container. Only a trial can rule it in."""
    if sys.platform != "linux":
        return f"confining needs Linux, and this is {platform.system()}"
    from course_utils.sandbox import landlock

    if not landlock.version():
        return f"confining needs the Landlock of Linux 5.13, which this kernel ({platform.release()}) lacks"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "confining needs the system library libseccomp, which is not installed"
    return None


def library_folders(path: Iterable[str] = sys.path, prefixes: Iterable[str] = _PREFIXES) -> list[str]:
    """The part of `sys.path` that holds installed code, as against the user's own folders."""
    homes = [Path(prefix, "lib") for prefix in prefixes]
    return [
        os.path.realpath(entry)
        for entry in path
        if Path(entry).name in ("site-packages", "dist-packages")
        or any(map(Path(entry).is_relative_to, homes))
    ]


def readable_paths(wanted: Iterable[str], private: Iterable[str]) -> dict[str, str]:
    """`wanted`, less the home, temporary and `private` folders inside it: each name with its real path."""
    hidden = [Path(path).resolve() for path in (*private, tempfile.gettempdir(), os.path.expanduser("~"))]
    real = {os.path.abspath(name): Path(name).resolve() for name in wanted if os.path.exists(name)}
    return {
        str(name / part.relative_to(path)): str(part)
        for name, path in real.items()
        for part in _without(path, hidden)
    }


def _without(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with something private in it is allowed piece by piece."""
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
    elif path not in hidden and path.is_dir():
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, hidden)
