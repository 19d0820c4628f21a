"""A Jupyter server extension: a lesson's kernel starts with the guide, and Validate runs `course check`."""

import sys
from html import escape
from pathlib import Path
from typing import Any

from jupyter_server.services.kernels.kernelmanager import ServerKernelManager
from jupyter_server.utils import url_path_join
from nbgrader.preprocessors import ClearOutput, Execute
from nbgrader.server_extensions.validate_assignment.handlers import ValidateAssignmentHandler
from nbgrader.validator import Validator
from traitlets.config import Config

from course_utils.errors import CourseError


class GuidedKernelManager(ServerKernelManager):
    """After a restart no cell has imported anything, so the guide has to come with the kernel."""

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        from course_utils.judge.suite import CHECKS

        command = super().format_kernel_cmd(extra_arguments)
        is_lesson = Path(str((self._launch_args or {}).get("cwd", ".")), CHECKS).is_file()
        if is_lesson and command[0] == sys.executable and "ipykernel_launcher" in command:
            command.append("--ext=course_utils.student.guide")
        return command


class ValidateHandler(ValidateAssignmentHandler):
    """nbgrader's own crashes on a copied cell, which the grader accepts."""

    def validate_notebook(self, path: str) -> dict[str, Any]:
        from course_utils.judge.suite import CHECKS

        root = Path(self.root_dir).resolve()
        notebook = (root / path).resolve()
        if not notebook.is_relative_to(root) or not notebook.with_name(CHECKS).is_file():
            return super().validate_notebook(path)
        try:
            return {"success": True, "value": validate(notebook, self.load_config())}
        except (CourseError, OSError) as error:
            return {"success": False, "value": str(error)}


def validate(notebook: Path, config: Config) -> dict[str, Any]:
    """What is not done yet, in the form that nbgrader's dialog shows."""
    from course_utils.notebook.cells import read_cells
    from course_utils.notebook.questions import checked_by
    from course_utils.student.notebook_check import check_notebook
    from course_utils.student.saved import written_answers

    cells = read_cells(notebook.read_bytes())
    if any(cell.is_test and not checked_by(cell) for cell in cells):
        # `course check` does not run assert cells. nbgrader does, less the step that refuses a copied cell.
        return Validator(config=config, preprocessors=[ClearOutput, Execute]).validate(str(notebook))
    card = check_notebook(notebook)
    found = {f"check({name})": r.message for name, r in card.exercises.items() if not r.is_done}
    for number, text in enumerate(written_answers(cells, card.lesson).values(), 1):
        if not text:
            found[f"Written question {number}"] = "You have not answered it yet."
    failed = [{"source": source, "error": escape(text), "raw_error": text} for source, text in found.items()]
    return {"failed": failed} if failed else {}


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    kernels = server.kernel_manager
    if kernels.kernel_manager_class == f"{ServerKernelManager.__module__}.ServerKernelManager":
        kernels.kernel_manager_class = f"{__name__}.GuidedKernelManager"
    # The first route that matches wins, and extensions load in order of name, so this precedes nbgrader's.
    route = url_path_join(server.base_url, "assignments/validate")
    server.web_app.add_handlers(".*$", [(route, ValidateHandler)])
