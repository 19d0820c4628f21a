"""Packing a lesson's plan, this package and its pinned requirements as a Gradescope autograder."""

import hmac
import io
import json
import pickle
import re
import stat
import sys
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from course_utils.classroom.planning import make_plan
from course_utils.files import write_atomically
from course_utils.grading.plan import Plan
from course_utils.grading.work import read_work
from course_utils.notebook.cells import read_cells
from course_utils.publishing.gradescope_run import PLAN, not_graded
from course_utils.record.course import Course
from course_utils.record.ledger import secret_of
from course_utils.sandbox.access import PACKAGE
from course_utils.sandbox.limits import Limits

_DISTRIBUTION = "word-vectors-course"
_SCRIPTS = ("setup.sh", "run_autograder")
_SECONDS = 480  # Gradescope kills a run at 10 minutes by default, and gives it 0
_IMPORT = re.compile(r"^\s*(?:import|from)\s+(\w+)", re.MULTILINE)


def build_autograder(course: Course, lesson: str, target: Path, confined: bool = True) -> Plan:
    # Another secret, from which the course's own cannot be worked out.
    secret = hmac.new(secret_of(course).encode(), b"gradescope", "sha256").hexdigest()
    plan = _portable(make_plan(course, lesson, confined, secret))
    unfinished = not_graded("The autograder stopped before it had finished. Please tell your instructor.")
    files: dict[str, str | bytes] = {
        # As text, since a checkout on Windows may have given them line ends that bash cannot run.
        **{name: (Path(__file__).with_name("autograder") / name).read_text() for name in _SCRIPTS},
        **{f"{PACKAGE.name}/{name}": content for name, content in read_work(PACKAGE).files.items()},
        PLAN: pickle.dumps(plan),
        "unfinished.json": json.dumps(unfinished),
        "python-version": "~={}.{}.{}\n".format(*sys.version_info),  # some pins need this very patch or later
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(course.source(lesson))),
        "constraints.txt": "".join(f"{line}\n" for line in _installed_versions()),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, without which the mode is ignored
            entry.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    write_atomically(target, packed.getvalue())
    return plan


def _portable(plan: Plan) -> Plan:
    """Without this machine's folders. A time limit that the instructor chose is kept."""
    limits = replace(plan.setup.limits, readable=())
    if limits.submission_seconds == Limits().submission_seconds:
        limits = replace(limits, submission_seconds=_SECONDS)
    setup = replace(plan.setup, limits=limits, private=(), python=None)
    rules = replace(plan.rules, chosen_limits=(*plan.rules.chosen_limits, "submission_seconds"))
    return replace(plan, setup=setup, rules=rules, place=f"/autograder/work/{plan.lesson}", closed=())


def _requirements(source: Path) -> list[str]:
    """This package's, and whatever installed package the assignment itself imports."""
    code = [path.read_text(encoding="utf-8", errors="replace") for path in source.rglob("*.py")]
    for path in source.glob("*.ipynb"):
        code += [cell.source for cell in read_cells(path.read_bytes()) if cell.kind == "code"]
    providers = metadata.packages_distributions()
    imported = {name for module in _IMPORT.findall("\n".join(code)) for name in providers.get(module, ())}
    own = [line for line in metadata.requires(_DISTRIBUTION) or () if "extra ==" not in line]
    return own + sorted(imported - {_DISTRIBUTION})


def _installed_versions() -> list[str]:
    """A local suffix, such as `+cpu`, names a build that the package index does not have."""
    names = {distribution.name for distribution in metadata.distributions()} - {_DISTRIBUTION, None}
    return sorted(f"{name}=={metadata.version(name).partition('+')[0]}" for name in names)
