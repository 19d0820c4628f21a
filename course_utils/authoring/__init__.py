"""What a lesson's exercises.py imports, and what turns it into checks and proves them."""

from course_utils.authoring.choice import Choice
from course_utils.authoring.declare import Exercise
from course_utils.judge.case import Calls, Case
from course_utils.judge.wire import Expr

__all__ = ["Calls", "Case", "Choice", "Exercise", "Expr"]
