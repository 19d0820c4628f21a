"""The one reader of tables: CSV with any separator, UTF-16 text or a workbook, as people save them."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time
from pathlib import Path
from zipfile import ZipFile

from course_utils.errors import CourseError

Row = list[str]
FindHeader = Callable[[list[Row]], int | None]

MAX_BYTES = 100 * 2**20  # of a file, or of a workbook once unpacked
MAX_CELLS = 10_000_000


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Row
    rows: list[Row]  # all that follow the header, empty ones too
    separator: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8"

    def column(self, *titles: str) -> int | None:
        """The column with the first of these titles, whatever its letter case and spacing."""
        present = [_squeezed(title) for title in self.header]
        return next((present.index(title) for title in map(_squeezed, titles) if title in present), None)

    def to_bytes(self) -> bytes:
        """As it was saved, less what stood above the header. A workbook becomes CSV: no LMS takes one."""
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.newline).writerows(
            [self.header, *self.rows]
        )
        return text.getvalue().encode(self.encoding, "surrogateescape")


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def ascii_words(text: str) -> tuple[str, ...]:
    """What is left of a name when a spreadsheet has saved it in another encoding."""
    return words(unicodedata.normalize("NFC", text).encode("ascii", "ignore").decode().replace("?", ""))


def _squeezed(title: str) -> str:
    return "".join(words(title))


def cell(row: Row, column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def with_columns(*wanted: str | tuple[str, ...]) -> FindHeader:
    """The header is the first row with all of these titles. Of a tuple, any one will do."""
    choices = [{_squeezed(title) for title in ([one] if isinstance(one, str) else one)} for one in wanted]

    def find(rows: list[Row]) -> int | None:
        titles = ({_squeezed(title[:200]) for title in row} for row in rows)
        return next((n for n, row in enumerate(titles) if all(row & choice for choice in choices)), None)

    return find


def read_sheet(path: Path, find_header: FindHeader, expected: str) -> Sheet:
    """Bytes that are not UTF-8 are read as lone surrogates, so that they can be written back unchanged."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _limit(path.name, len(content), MAX_BYTES)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise CourseError(f"{path.name} is an old or encrypted workbook. Save it as .xlsx or as CSV UTF-8.")
    for sheet in (_worksheets if content.startswith(b"PK\3\4") else _texts)(path.name, content):
        if (top := find_header(sheet.rows)) is not None:
            return replace(sheet, header=sheet.rows[top], rows=sheet.rows[top + 1 :])
    raise CourseError(f"{path.name} is damaged, or is not {expected}.")


def _texts(name: str, content: bytes) -> Iterator[Sheet]:
    """A reading for each separator."""
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    text = content.decode(encoding, "replace" if encoding == "utf-16" else "surrogateescape")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Moodle puts whole essays in one cell
    for separator in ",;\t":
        with suppress(csv.Error):
            lines = io.StringIO(text, newline="")
            rows = list(csv.reader(lines, delimiter=separator, strict=True))
            yield Sheet(name, [], rows, separator, "\r\n" if "\r" in text else "\n", encoding)


def _worksheets(name: str, content: bytes) -> list[Sheet]:
    from openpyxl import load_workbook  # which takes longer to import than a CSV takes to fill in

    sheets, cells = [], 0
    try:
        _limit(name, sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()), MAX_BYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not matter
            for page in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # some programs write wrong ones
                rows = []
                for values in page.iter_rows():
                    _limit(name, cells := cells + len(values) + 1, MAX_CELLS)
                    rows.append([_as_text(one.value, one.number_format) for one in values])
                rows = [row for row in rows if any(row)]
                width = max(map(len, rows), default=0)
                _limit(name, width * len(rows), MAX_CELLS)
                sheets.append(Sheet(name, [], [row + [""] * (width - len(row)) for row in rows]))
    except CourseError:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise CourseError(f"{name} is damaged, or is no .xlsx workbook. Save it as CSV UTF-8.") from None
    return sheets


def _as_text(value: object, style: str | None) -> str:
    if isinstance(value, datetime) and "h" not in (style or "").lower() and value.time() == time():
        return str(value.date())  # a day alone must not pass for its midnight
    if isinstance(value, float):
        text = show_number(value, 10)
        return text if read_number(text) is not None else f"{text}0"  # 1.2340 cannot be read as 1,234
    return "" if value is None else str(value)


def _limit(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise CourseError(f"{name} is past the limit of {MAX_BYTES >> 20} MB or {MAX_CELLS:,} cells.")


def read_number(text: str) -> float | None:
    """`20`, `20.00`, `20,00` or `1,000.00`. A lone `1,000` could be either, and is no number."""
    text = text.strip()
    if grouped := re.fullmatch(r"(-?[1-9]\d{0,2}([.,\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", text):
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3]}") if grouped[3] else None
    return float(text.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+|\d*[.,]\d+)", text) else None


def show_number(number: float | None, places: int = 4) -> str:
    return "" if number is None else f"{number:.{places}f}".rstrip("0").rstrip(".")
