"""The settings that nbgrader's own autograde reads. Each is honoured, or stops the run by name."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from string import Template as EnvironmentTemplate
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from nbgrader.converters import Autograde
from nbgrader.preprocessors import Execute, IgnorePattern
from traitlets import TraitError

from course_utils.errors import CourseError
from course_utils.files import read_toml
from course_utils.grading.plan import Rules, Template
from course_utils.record.course import Course
from course_utils.sandbox.limits import Limits, read_limits

# Without one of these steps nbgrader gives other scores. Its other steps only tidy, or refuse a notebook.
_ESSENTIAL = {"Execute", "OverwriteCells", "OverwriteKernelspec", "SaveAutoGrades"}
_HARMLESS_ARGUMENTS = ("--HistoryManager.", "--InlineBackend.", "--matplotlib=inline")
_LAUNCHER = re.compile(r"(-\S+ )*-m ipykernel(_launcher)? -f \{connection_file\}")
Variables = tuple[tuple[str, str], ...]
_THIS_PYTHON = ("python", "python3", "python3.{1}".format(*sys.version_info))  # as Jupyter reads them


def limits_and_rules(course: Course) -> tuple[Limits, Rules]:
    """limits.toml, with nbgrader's time-out where that file gives none."""
    try:
        autograde = Autograde(course.directory, config=course.config)
        execute, ignore = Execute(config=course.config), IgnorePattern(config=course.config)
        re.compile(ignore.pattern)
    except (TraitError, re.error, ImportError, AttributeError) as error:
        raise CourseError(f"An nbgrader setting of this course is not valid: {error}") from None
    if refused := list(_cannot_be_honoured(autograde, execute)):
        raise CourseError(
            f"This grader cannot honour the course's nbgrader setting {'; nor '.join(refused)}. "
            "Take it out of nbgrader_config.py, since grades could differ from those that it should give."
        )
    path = course.root / "limits.toml"
    limits, chosen = read_limits(path), {key.lower() for key in read_toml(path)}
    has_timeout = any("timeout" in course.config.get(name, {}) for name in Execute.section_names())
    is_untimed = False
    if has_timeout and "cell_seconds" not in chosen:
        is_untimed = not execute.timeout or execute.timeout < 0
        limits = replace(limits, cell_seconds=limits.submission_seconds if is_untimed else execute.timeout)
        if not is_untimed:
            chosen.add("cell_seconds")
    is_filtering = ignore.enabled and "IgnorePattern" in _names(autograde.autograde_preprocessors)
    return limits, Rules(
        chosen_limits=tuple(sorted(chosen)),
        is_untimed=is_untimed,
        ignored_files=tuple(course.directory.ignore),
        ignored_stderr=ignore.pattern if is_filtering else "",
        skip_tag=execute.skip_cells_with_tag,
        kernel=execute.kernel_name,
    )


def _names(steps: list[Any]) -> set[str]:
    """nbgrader's own steps by their bare names, and others' in full."""
    full = (step if isinstance(step, str) else f"{step.__module__}.{step.__name__}" for step in steps)
    return {
        name.rpartition(".")[2] if name.startswith(("nbgrader.", "nbconvert.")) else name for name in full
    }


def _cannot_be_honoured(autograde: Autograde, execute: Execute) -> Iterator[str]:
    for setting in ("sanitize_preprocessors", "autograde_preprocessors"):
        given, usual = _names(getattr(autograde, setting)), _names(autograde.trait_defaults(setting))
        yield from (f"Autograde.{setting}, which adds {name}" for name in sorted(given - usual))
        yield from (f"Autograde.{setting}, which lacks {name}" for name in sorted(_ESSENTIAL & usual - given))
    for step in sorted(_ESSENTIAL):
        if autograde.config.get(step, {}).get("enabled") is False:
            yield f"{step}.enabled"
    for hook in ("pre_convert_hook", "post_convert_hook"):
        if getattr(autograde, hook):
            yield f"Autograde.{hook}"
    configured = {key for name in Execute.section_names() for key in execute.config.get(name, {})}
    for setting in sorted(configured):
        if setting.startswith("on_") or setting in ("timeout_func", "kernel_manager_class"):
            yield f"Execute.{setting}"
    for argument in execute.extra_arguments:
        if not argument.startswith(_HARMLESS_ARGUMENTS):
            yield f"Execute.extra_arguments, which holds {argument}"


def kernel_of(templates: list[Template], rules: Rules) -> tuple[str | None, Variables]:
    """The Python that the assignment's kernel runs, or None for this one; and the variables that it sets."""
    names = {rules.kernel or one.notebook["metadata"].get("kernelspec", {}).get("name") for one in templates}
    first, *others = (_kernel(name) for name in sorted({name or "python3" for name in names}))
    if any(other != first for other in others):
        raise CourseError(
            f"The assignment's notebooks name different kernels, {' and '.join(sorted(map(str, names)))}. "
            "Save them with the same one, or set Execute.kernel_name."
        )
    return first


def _kernel(name: str) -> tuple[str | None, Variables]:
    cure = 'To grade with the Python that runs `course`, set c.Execute.kernel_name = "python3".'
    try:
        spec = KernelSpecManager().get_kernel_spec("python3" if name == "python" else name)  # as Jupyter does
    except NoSuchKernel:
        raise CourseError(f"The assignment's kernel, {name!r}, is not installed here. {cure}") from None
    program, *arguments = spec.argv or [""]
    arguments = [one for one in arguments if not one.startswith(_HARMLESS_ARGUMENTS)]
    python = sys.executable if program in _THIS_PYTHON else shutil.which(program)
    if not python or not _LAUNCHER.fullmatch(" ".join(arguments)):
        raise CourseError(
            f"The assignment's kernel, {name!r}, starts with `{' '.join(spec.argv)}`. This grader can run "
            f"only a kernel that is `PYTHON -m ipykernel_launcher`, for a Python on this machine. {cure}"
        )
    is_this_one = os.path.dirname(python) == os.path.dirname(sys.executable)
    variables = {key: EnvironmentTemplate(text).safe_substitute(os.environ) for key, text in spec.env.items()}
    return None if is_this_one else python, tuple(variables.items())
