"""From text to words, and from words to numbers."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from course_utils.errors import CourseError, did_you_mean

# nltk puts a time limit on each search, so a long text goes to it in pieces that end between words.
_PIECE = re.compile(r".{1,100000}\S*", re.DOTALL)
_JOINERS = "\u200c\u200d"


@lru_cache(maxsize=16)
def _tokenizer(marks: str) -> Any:
    from nltk.tokenize import RegexpTokenizer

    letters = rf"[^\W\d_{marks}]+"
    if marks:
        letters += rf"(?:[{marks}]+[^\W\d_]*)*"
    return RegexpTokenizer(rf"{letters}(?:'{letters})*")


def tokenize(text: str) -> list[str]:
    """The words of a text, in lower case. A word is a run of letters in any script, with inner apostrophes.

    >>> tokenize("O, ’tis the King’s 2 well-loved sons!")
    ['o', 'tis', 'the', "king's", 'well', 'loved', 'sons']
    """
    if not isinstance(text, str):
        raise CourseError(f"tokenize takes one string, not a {type(text).__name__}.")
    text = unicodedata.normalize("NFC", text.lower()).replace("’", "'").replace("‘", "'").replace("\xad", "")
    # Scripts such as Devanagari write vowels as combining marks, which Python does not count as letters.
    characters = "" if text.isascii() else set(text)
    marks = sorted(c for c in characters if unicodedata.category(c).startswith("M") or c in _JOINERS)
    tokenizer = _tokenizer("".join(marks))
    return [word for piece in _PIECE.findall(text) for word in tokenizer.tokenize(piece)]


class UnknownWord(CourseError, KeyError):
    """Near spellings are sought only if it is shown, since code may catch it for every word of a text."""

    def __init__(self, word: str, known: Collection[str] = ()):
        super().__init__(word)
        self.known = known

    def __str__(self) -> str:
        word, known = self.args[0], self.known
        advice = did_you_mean(str(word).lower(), known) or " Choose a commoner word."
        return f"{word!r} is not among the {len(known):,} words of this vocabulary.{advice}"


class _Vocabulary(dict[str, int]):
    def __missing__(self, word: str) -> int:
        raise UnknownWord(word, self)


def get_dict(data: Iterable[str]) -> tuple[dict[str, int], dict[int, str]]:
    """`(word2Ind, Ind2word)`: the distinct tokens, numbered from 0 in sorted order, and the way back."""
    require_tokens(data)
    words = sorted(set(data))
    return _Vocabulary((word, index) for index, word in enumerate(words)), dict(enumerate(words))


def require_tokens(data: Iterable[str]) -> None:
    """Refuses a string, whose characters would otherwise pass for words."""
    if isinstance(data, str):
        raise CourseError("Expected a list of words, but got one string. Pass it through tokenize() first.")
