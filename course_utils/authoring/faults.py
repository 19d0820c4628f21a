"""An author's error, told by its file and line."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from course_utils.errors import CourseError


@contextmanager
def faults_in(where: str) -> Iterator[None]:
    """Report an author's error by its last line in their file. `where` is `file` or `file:line`."""
    path = re.sub(r":\d+$", "", where)
    try:
        yield
    except CourseError:
        raise
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
        ]
        if isinstance(error, SyntaxError) and error.filename == path:
            lines = [error.lineno]
        place = f"{path}:{lines[-1]}" if lines else where
        detail = (
            f"{error.msg}, in `{(error.text or '').strip()}`" if isinstance(error, SyntaxError) else error
        )
        raise CourseError(f"{place}: {type(error).__name__}: {detail}".removesuffix(": ")) from None
