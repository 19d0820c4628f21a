"""Putting nbgrader's own commands and buttons on our engine, in a new course folder or in one that exists."""

import json
from pathlib import Path

from traitlets.config import Config

from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.record.course import CONFIG, Course

ENGINE = "course_utils.classroom.nbgrader_plugins.Engine"
SETTINGS = "nbgrader_config.json"  # nbgrader reads it beside nbgrader_config.py, even if that one raises

_NEW_CONFIG = """\
c = get_config()

c.CourseDirectory.course_id = {name!r}

# An exchange that needs no root. For a class that shares a machine, name a folder that all can write to.
c.Exchange.root = __file__.removesuffix("nbgrader_config.py") + "exchange"
"""
_PRIVATE = ".course autograded submitted history feedback reports exchange gradebook.db* deadlines.toml"


def is_connected(config: Config) -> bool:
    return config.get("Autograde", {}).get("exporter_class") == ENGINE


def make_folder(root: Path) -> None:
    """What a course needs, if `root` is not one yet. Nothing that is there is changed."""
    if not any((root / name).exists() for name in (CONFIG, SETTINGS, "source", "gradebook.db")):
        write_atomically(root / CONFIG, _NEW_CONFIG.format(name=root.name))
        (root / "source").mkdir()
    if not (root / ".gitignore").exists():
        names = "".join(f"/{name}\n" for name in _PRIVATE.split())
        write_atomically(root / ".gitignore", f"# Students' work, grades and secrets\n{names}")


def connect(course: Course) -> bool:
    """Whether anything had to be written. The course's other settings stay as they are."""
    path = course.root / SETTINGS
    try:
        before = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise CourseError(f"{SETTINGS} is not valid JSON: {error}") from None
    settings = json.loads(json.dumps(before))
    for converter in ("Autograde", "GenerateAssignment", "GenerateFeedback"):
        settings.setdefault(converter, {})["exporter_class"] = ENGINE
    if "plugin_class" not in course.config.get("ExportApp", {}):
        settings.setdefault("ExportApp", {})["plugin_class"] = "course_utils.lms.nbgrader_export.CsvExport"
    if settings != before:
        write_atomically(path, json.dumps(settings, indent=2) + "\n")
    return settings != before
