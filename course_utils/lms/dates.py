"""Dates as an LMS writes them in its user's language."""

import re
from functools import cache

_LANGUAGES = "en ca cs da de el es fi fr hr id it nb nl pl pt ro ru sk sv tr uk"
_MONTH_NAMED = re.compile(
    r"(?:\D+ )?(?P<day>\d\d?)\.? (?:de |d['’])?(?P<month>[^\W\d]+)\.?,? (?:de )?(?P<year>\d{4}),? "
    r"(?P<time>\d.*)"
)
_YEAR_FIRST = re.compile(r"(\d{4})年 ?(\d\d?)月 ?(\d\d?)日(?: ?\(.曜?日?\)| ?星期.)?,? (\d\d?:\d\d)")


def in_english(text: str) -> str:
    """`Montag, 5. März 2018, 12:05` as `2018-03-05 12:05`. What is not surely known is left as it is."""
    text = " ".join(text.split())
    if found := _YEAR_FIRST.fullmatch(text[:100]):
        return f"{found[1]}-{found[2]:0>2}-{found[3]:0>2} {found[4]}"
    if (found := _MONTH_NAMED.fullmatch(text[:100])) and (month := _month(found["month"].casefold())):
        return f"{found['year']}-{month:02}-{found['day']:0>2} {found['time']}"
    return text


@cache
def _month(name: str) -> int | None:
    """None if languages disagree: `listopada` is October in Croatian, and November in Polish."""
    from babel.dates import get_month_names

    numbers = {
        number
        for language in _LANGUAGES.split()
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, month in get_month_names(width, context, language).items()
        if month.casefold().removeprefix("de ").removeprefix("d’").rstrip(".") == name
    }
    return numbers.pop() if len(numbers) == 1 else None
