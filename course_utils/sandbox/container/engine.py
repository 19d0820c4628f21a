"""Finding Podman or Docker, and all that is asked of them. Both take the same words."""

import shutil
import subprocess
from collections.abc import Iterable

from course_utils.sandbox.backend import Image

ENGINES = ("podman", "docker")
SCRATCH = "/scratch"
_PATIENCE = 60  # seconds, for an engine whose virtual machine is waking
_START = {
    "podman": "On macOS or Windows, run `podman machine start`, after `podman machine init` the first time.",
    "docker": "Start Docker Desktop; on Linux, start its service and join the group docker.",
}
_INSTALL = (
    "neither Podman nor Docker is installed. Install Docker Desktop or Podman Desktop on macOS or Windows, "
    "or the package podman on Linux, and grade again."
)
# For the agent alone: to give each submission a user of its own, and to measure, end and clear up after it.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID", "SYS_PTRACE")


class NoEngine(Exception):
    """The text says what to install or start."""


def find_engine(names: Iterable[str]) -> str:
    """The first of these programs that is installed and answers."""
    problems = []
    for name in names:
        if program := shutil.which(name):
            if (done := _ask(program, "version")).returncode == 0:
                return program
            said = last_words(done.stderr)
            problems.append(f"{name} is installed, but does not answer ({said}). {_START[name]}")
    raise NoEngine(" ".join(problems) or _INSTALL)


def _ask(*command: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, b"", str(error).encode())


def last_words(said: bytes) -> str:
    """Docker's very last line may only point to its help."""
    return " ".join(said.decode(errors="replace").strip().splitlines()[-3:])[-600:]


def exists(image: Image) -> bool:
    return _ask(image.engine, "image", "inspect", image.tag).returncode == 0


def build_command(image: Image, folder: str) -> list[str]:
    return [image.engine, "build", f"--tag={image.tag}", folder]


def run_command(image: Image) -> list[str]:
    """Nothing is mounted, so the engine may be in a virtual machine. It ends when its input does."""
    return [
        image.engine,
        "run",
        "--rm",
        "--interactive",
        "--detach-keys=ctrl-p,ctrl-q",  # whatever the user's own are: these never occur in `Lines`
        "--log-driver=none",  # or all that students' code returns would be kept on disk
        "--pull=never",
        "--network=none",
        "--ipc=none",
        f"--tmpfs={SCRATCH}:rw,exec,nosuid,nodev,mode=711",
        "--security-opt=no-new-privileges",
        "--cap-drop=ALL",
        *(f"--cap-add={name}" for name in _CAPABILITIES),
        image.tag,
    ]
