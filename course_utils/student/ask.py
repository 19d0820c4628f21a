"""`ask`: a question with options."""

import os
import sys

from course_utils.errors import CourseError, did_you_mean
from course_utils.student.cards import show_menu
from course_utils.student.library import current_suite, installed_suites


def ask(name: str) -> None:
    """Show a question's options. If it is not graded, click one to see whether it is right, and why."""
    if os.environ.get("NBGRADER_EXECUTION"):
        return  # nobody is there to read it
    nearby = current_suite(sys._getframe(1).f_globals)
    suites = [nearby] if nearby and name in nearby.menus else [*filter(None, [nearby]), *installed_suites()]
    menus = {one: menu for suite in reversed(suites) for one, menu in suite.menus.items()}
    if name not in menus:
        advice = did_you_mean(str(name), menus) or " Is the lesson's own checks.json beside the notebook?"
        raise CourseError(f"There is no question called {name!r}.{advice}")
    show_menu(name, menus[name])
