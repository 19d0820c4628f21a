"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class CourseError(Exception):
    """Something the user can put right. Its text is one line that names the cause and, if known, the fix."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no known word is near."""
    near = get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
