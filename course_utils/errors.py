"""The one error that users are meant to read, and help with names that they mistype."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class CourseError(Exception):
    """Something the user can put right. Its text is one line that names the cause and, if known, the fix."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [str(self)]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no known word is near."""
    near = get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def pick_lesson(name: str, lessons: list[str]) -> str:
    """The lesson that `name` means. It may be the lesson's folder, or just its start, such as `03`."""
    name = Path(name).name
    matches = [name] if name in lessons else [lesson for lesson in lessons if lesson.startswith(name)]
    if len(matches) != 1:
        advice = did_you_mean(name, lessons) or f" There are: {', '.join(lessons) or 'none'}."
        raise CourseError(f"There is no lesson called {name!r}.{advice}")
    return matches[0]
