"""Puts the lessons' data in the wheel, editable or not. course_utils/toolkit/corpora.py says why."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Corpora(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        corpora = runpy.run_path(str(Path(self.root, "course_utils", "toolkit", "corpora.py")))
        self.scratch = tempfile.TemporaryDirectory()
        corpora["fetch"](Path(self.scratch.name))
        build_data["force_include"][self.scratch.name] = corpora["FOLDER"]

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
