"""The image. Its tag is a digest of all that goes into it, so it is built once, and again after a change."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from course_utils.files import stage, walk
from course_utils.sandbox.access import PACKAGE
from course_utils.sandbox.backend import CannotConfine, Image, Setup
from course_utils.sandbox.container.engine import build_command, exists
from course_utils.sandbox.container.pins import pins
from course_utils.toolkit import corpora

_DEFAULT_BASE = "python:{}.{}-slim".format(*sys.version_info)
_BUILDING = """\
Students' code will run in a container, as {}.
Building its image from {}. The first time, that needs the network and a few minutes."""


def ensure_image(engine: str, setup: Setup, reason: str) -> Image:
    """`reason` is why a container is needed."""
    base = setup.limits.base_image or _DEFAULT_BASE
    files, digest = _context(base, pins(setup.requirements, setup.source)), hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    image = Image(engine, f"localhost/course-sandbox:{digest.hexdigest()[:16]}")
    with FileLock(Path.home() / ".cache" / "course-sandbox.lock"):  # other workers wait for one build
        if not exists(image):
            print(_BUILDING.format(reason, base), file=sys.stderr, flush=True)
            _build(image, files, base)
    return image


def _context(base: str, requirements: list[str]) -> dict[str, bytes]:
    recipe = Path(__file__).with_name("Dockerfile").read_text(encoding="utf-8")
    files = {
        "Dockerfile": f"FROM {base}\n{recipe}".encode(),
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
    }
    for folder in filter(None, (PACKAGE, corpora.folder())):
        for name, entry in walk(folder, lambda name: name == "release" or name.endswith("__pycache__")):
            if entry.is_file() and not entry.name.startswith("."):
                files[f"own/{folder.name}/{name}"] = Path(entry).read_bytes()
    return files


def _build(image: Image, files: dict[str, bytes], base: str) -> None:
    with tempfile.TemporaryDirectory(prefix="course-") as folder:
        command = build_command(image, str(stage(Path(folder, "image"), files)))
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    if done.returncode:
        said = [line[:300] for line in done.stdout.decode(errors="replace").splitlines() if line.strip()]
        lines = [
            f"The image for students' code could not be built from {base}, so none was run:",
            *(f"  {line}" for line in said[-20:]),
            "Building needs the network. If a package is at fault, mend its line in the course's "
            "requirements.txt. To start from another image, set base_image in limits.toml.",
        ]
        raise CannotConfine("\n".join(lines))
