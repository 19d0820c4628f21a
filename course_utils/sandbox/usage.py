"""What a run used, and what it ran into that stock nbgrader would have allowed."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["memory", "disk", "processes", "clock", "file", "network", "package", "system"]

_WORDS: dict[Kind, tuple[str, str]] = {
    "memory": ("it reached the limit on memory", "raise memory_mb in limits.toml"),
    "disk": ("it reached the limit on disk", "raise disk_mb in limits.toml"),
    "processes": ("it reached the limit on processes", "raise processes in limits.toml"),
    "clock": ("the machine was too busy to run it in time", "grade it again"),
    "file": ("it was denied a file", "to let it be read, list it under readable in limits.toml"),
    "network": ("it was denied the network", ""),
    "package": (
        "it needs a package that the grader lacks",
        "install that, or for a container add it to requirements.txt, and grade again",
    ),
    "system": ("it was denied something by the sandbox", ""),
}


@dataclass(frozen=True, order=True)
class Cause:
    """Why lost points may be the grader's doing. `detail` can be the student's own text."""

    kind: Kind
    detail: str = ""

    def __str__(self) -> str:
        text, cure = _WORDS[self.kind]
        if self.detail:
            text += f" ({self.detail})"
        return f"{text}; {cure}" if cure else text


@dataclass
class Usage:
    """Peaks, apart from `seconds`, which is the total."""

    seconds: float = 0
    longest_seconds: float = 0  # of one `Box.timed`
    memory_mb: float = 0
    disk_mb: float = 0
    processes: int = 1
    modules: tuple[str, ...] = ()  # installed ones that it imported, beyond those that were warm
    paths: tuple[str, ...] = ()  # real ones outside its folder that it read, or tried to
