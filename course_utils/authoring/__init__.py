"""What a lesson's exercises.py imports, and what turns it into checks and proves them."""

from course_utils.authoring.declare import Exercise
from course_utils.judge.suite import Case
from course_utils.judge.wire import Expr

__all__ = ["Case", "Exercise", "Expr"]
