"""Questions with options. A graded one's key and explanations are only in the hidden checks."""

import re
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

from course_utils.judge.words import listed, show


@dataclass(frozen=True)
class Option:
    text: str
    why: str = ""
    is_right: bool = False


@dataclass(frozen=True)
class Menu:
    question: str
    options: tuple[Option, ...]
    several: bool  # whether more than one may be chosen
    graded: bool

    @property
    def lettered(self) -> dict[str, Option]:
        return dict(zip(ascii_lowercase, self.options, strict=False))

    @property
    def key(self) -> list[str]:
        return [letter for letter, option in self.lettered.items() if option.is_right]

    def sealed(self) -> "Menu":
        """As much as a learner's copy may hold."""
        options = tuple(Option(option.text) for option in self.options) if self.graded else self.options
        return Menu(self.question, options, self.several, self.graded)

    def chosen(self, value: Any) -> list[str] | None:
        """The letters of "B", "a, c" or ["c", "a"], or an option's words. None if it is no answer."""
        items = list(value) if isinstance(value, list | tuple | set) else [value]
        if not all(isinstance(item, str) for item in items):
            return None
        by_text = {option.text.casefold(): letter for letter, option in self.lettered.items()}
        letters: set[str] = set()
        for item in (item.strip().casefold() for item in items):
            if item in by_text and item not in self.lettered:
                letters.add(by_text[item])
            else:
                letters.update(re.sub(r"\band\b|[\s,;&().]", "", item))
        is_valid = letters and letters <= self.lettered.keys() and (self.several or len(letters) == 1)
        return sorted(letters) if is_valid else None

    def how_to_answer(self, name: str) -> str:
        last = ascii_lowercase[len(self.options) - 1]
        if self.several:
            return (
                f'Set `{name}` to a list of all the right letters, from a to {last}: `{name} = ["?", "?"]`.'
            )
        return f'Set `{name}` to one letter, from a to {last}, in quotes: `{name} = "?"`.'

    def difference(self, value: Any, name: str) -> str | None:
        """With no key, only whether it is an answer at all."""
        if (letters := self.chosen(value)) is None:
            wanted = "letters of the options" if self.several else "the letter of one option"
            return f"{name} is {show(value)}, expected {wanted}"
        return f"you chose {listed(letters)}" if self.key and letters != self.key else None

    def reasons(self, letters: list[str]) -> str:
        """Only for what was chosen, so that feedback does not hand out the key."""
        said = [f"({x}) {self.lettered[x].why}" for x in letters if self.lettered[x].why]
        if set(letters) < set(self.key):
            said.append("What you chose is right, but it is not all that is.")
        return " ".join(said)
