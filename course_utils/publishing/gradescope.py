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
from typing import Any

from course_utils.classroom.planning import make_plan
from course_utils.files import write_atomically
from course_utils.grading.plan import Plan
from course_utils.grading.work import read_work
from course_utils.notebook.cells import read_cells
from course_utils.publishing.gradescope_run import PLAN, not_graded
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.ledger import secret_of
from course_utils.sandbox.access import PACKAGE
from course_utils.toolkit import corpora

_DISTRIBUTION = "word-vectors-course"
_SCRIPTS = ("setup.sh", "run_autograder")
# By default Gradescope gives a run half a core, 768 MB and 10 minutes. One that overruns gets 0.
DEFAULT_MB, DEFAULT_SECONDS = 768, 600
_OWN_MB, _OWN_SECONDS, _MARGIN_SECONDS = 320, 120, 30  # for the grader itself, and its run of the solution
_IMPORT = re.compile(r"^\s*(?:import|from)\s+(\w+)", re.MULTILINE)


def build_autograder(course: Course, lesson: str, target: Path, confined: bool = True) -> Plan:
    # Another secret, from which the course's own cannot be worked out.
    secret = hmac.new(secret_of(course).encode(), b"gradescope", "sha256").hexdigest()
    plan = _portable(make_plan(Assignment(course, lesson), confined, secret))
    unfinished = not_graded("The autograder stopped before it had finished. Please tell your instructor.")
    files: dict[str, str | bytes] = {
        # As text, since a checkout on Windows may have given them line ends that bash cannot run.
        **{name: (Path(__file__).with_name("autograder") / name).read_text() for name in _SCRIPTS},
        **{f"{PACKAGE.name}/{name}": content for name, content in read_work(PACKAGE).files.items()},
        **{f"{corpora.FOLDER}/{name}": content for name, content in _corpora().items()},
        "seconds": f"{needs(plan)[1] - _MARGIN_SECONDS:.0f}\n",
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


def needs(plan: Plan) -> tuple[float, float]:
    """The megabytes and seconds that Gradescope must allow."""
    limits = plan.setup.limits
    return limits.memory_mb + _OWN_MB, 2 * limits.submission_seconds + _OWN_SECONDS


def _corpora() -> dict[str, bytes]:
    folder = corpora.folder()
    return read_work(folder).files if folder else {}


def _portable(plan: Plan) -> Plan:
    """Without this machine's folders, and within Gradescope's defaults unless the instructor chose limits."""
    fitting = {"memory_mb": DEFAULT_MB - _OWN_MB, "submission_seconds": (DEFAULT_SECONDS - _OWN_SECONDS) / 2}
    unchosen: dict[str, Any] = {
        name: n for name, n in fitting.items() if name not in plan.rules.chosen_limits
    }
    limits = replace(plan.setup.limits, readable=(), **unchosen)
    setup = replace(
        plan.setup, limits=limits, private=(), python=None, requirements="", source="", image=None
    )
    rules = replace(plan.rules, chosen_limits=(*plan.rules.chosen_limits, *unchosen))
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
