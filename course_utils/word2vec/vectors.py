"""Trained vectors: looking a word up, and saving them all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from course_utils.errors import CourseError, did_you_mean


@dataclass(frozen=True, eq=False, repr=False)
class WordVectors:
    """Row i of `vectors`, which is (V, N), belongs to `words[i]`. `wv[word]` is that row."""

    words: list[str]
    vectors: np.ndarray

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def index(self, word: str) -> int:
        """The word's row. An unknown word is an error that offers near spellings."""
        if word not in self:
            advice = did_you_mean(str(word).lower(), self.words) or " It is too rare in the text, or absent."
            raise CourseError(f"There is no vector for {word!r}.{advice}")
        return self._rows[word]

    def __getitem__(self, word: str) -> np.ndarray:
        return self.vectors[self.index(word)]

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and word in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.vectors.shape[1]} numbers each>"

    def save(self, path: str | Path) -> None:
        """Writes word2vec's text format, in UTF-8. It replaces earlier vectors, but no other kind of file."""
        path = Path(path).expanduser()
        for word in self.words:
            if word.split() != [word]:
                raise CourseError(f"word2vec's format cannot hold {word!r}, which is blank or has a space.")
        V, N = self.vectors.shape
        # Nine digits are enough to bring every float32 back exactly.
        line = "%s" + " %.9g" * N + "\n"
        try:
            if _holds_something_else(path):
                raise CourseError(f"{path} exists and does not hold word vectors. Choose another name.")
            with path.open("w", encoding="utf-8", newline="\n") as file:
                file.write(f"{V} {N}\n")
                file.writelines(line % (word, *self[word].tolist()) for word in self.words)
        except OSError as error:
            raise CourseError(f"Cannot write {path}: {error.strerror}.") from None


def _holds_something_else(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not re.fullmatch(rb"(\d+ \d+\r?\n)?", file.readline(50))
