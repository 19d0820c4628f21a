"""`Choice`: how an author declares a question with options."""

from collections.abc import Sequence
from string import ascii_lowercase

from course_utils.authoring.declare import Exercise
from course_utils.judge.choices import Menu, Option


class Choice(Exercise):
    """docs/authoring.md describes each option."""

    def __init__(
        self,
        name: str,
        question: str = "",
        *,
        options: Sequence[tuple[str, str]],
        right: str | Sequence[str],
        graded: bool = True,
        hints: Sequence[str] = (),
    ):
        super().__init__(name, hints=hints)
        is_pair = [isinstance(o, tuple | list) and list(map(type, o)) == [str, str] for o in options]
        if not 2 <= len(options) <= len(ascii_lowercase) or not all(is_pair):
            raise TypeError("options is a list of 2 to 26 pairs, each (text, explanation)")
        if len({text.casefold() for text, _ in options}) < len(options):
            raise ValueError("two options have the same text")
        letters = list(ascii_lowercase[: len(options)])
        key = [right] if isinstance(right, str) else list(right)
        if not key or not all(letter in letters for letter in key):
            raise ValueError(f'right is a letter from "a" to "{letters[-1]}", or a list of such letters')
        made = (Option(text, why, x in key) for x, (text, why) in zip(letters, options, strict=True))
        self.menu = Menu(question, tuple(made), several=not isinstance(right, str), graded=graded)
