"""Turns the times of a log into hours, and refuses those that could mean two things."""

import math
import random
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Callable

import pandas as pd
from dateutil import parser

from faultline.fit.columns import UNIT_SUFFIX
from faultline.fit.messages import LogError, quoted
from faultline.fit.table import Table

HOURS_IN = {"ms": 1 / 3.6e6, "s": 1 / 3600, "min": 1 / 60, "h": 1.0, "d": 24.0}
_NO_TIME = {"", "unknown", "none", "null", "nan", "nat", "na", "n/a", "#n/a", "-", "–", "—", "open",
            "ongoing", "\\n"}
_NUMBER = re.compile(r"[-+]?(\d+(?:[.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)(.*)")
_BARE_DATE = re.compile(r"(?:(?:\d+|[A-Za-z]+)[-/., ]{1,2}){2}\d+")
_UNCLEAR_ORDER = "may have the day or the month first; give --day-first or --month-first"
_NOT_A_TIME = "is not a time; write it like 2025-03-01 14:30:00"
_LONGEST_TIME = 200  # dateutil is slow to give up
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class TimeOptions:
    unit: str | None = None
    day_first: bool | None = None
    zone: tzinfo | None = None


def _unit_of(table: Table, texts: list[str]) -> str | None:
    if suffix := UNIT_SUFFIX.search(table.names["start"]):
        word = suffix[1].lower()
        return next(unit for unit in HOURS_IN if word.startswith(unit))
    values = [float(text.replace(",", ".")) for text in texts if _NUMBER.fullmatch(text)]
    for unit, second in (("s", 1), ("ms", 1000)):
        if 1e9 * second <= min(values) and max(values) < 4e9 * second:  # Unix time
            return unit
    return None


def _number_reader(table: Table, texts: list[str], unit: str | None) -> Callable[[str], float]:
    unit = unit or _unit_of(table, texts)
    commas_are_decimal = any("," in text and not _THOUSANDS.fullmatch(text) for text in texts)

    def read(text: str) -> float:
        if not _NUMBER.fullmatch(text):
            raise ValueError("is not a plain number, as other times are; write it like 1234.5")
        if unit is None:
            raise ValueError(f"has no unit; give --time-unit, one of {', '.join(HOURS_IN)}")
        if "," in text and not commas_are_decimal:
            raise ValueError("may have a decimal comma or a thousands one; write it like 1234.5")
        return float(text.replace(",", ".")) * HOURS_IN[unit]
    return read


class _DateReader:
    def __init__(self, texts: list[str], options: TimeOptions) -> None:
        self.options = options
        self.zoned: set[bool] = set()
        self.day_first = options.day_first
        if self.day_first is None:
            # Only a day can be above 12, and only a year of four digits is surely the year.
            dates = [date for date in map(_YEAR_LAST.match, texts) if date and len(date[3]) == 4]
            first, second = (any(int(date[at]) > 12 for date in dates) for at in (1, 2))
            self.day_first = first if first != second else None

    def _zone(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name and not self.options.zone:
            raise LookupError(name)
        if name and name not in (datetime(2025, month, 1, tzinfo=self.options.zone).tzname()
                                 for month in (1, 7)):
            raise LookupError(name)
        return self.options.zone if name else None

    def _spelled(self, text: str) -> datetime:
        if len(text) > _LONGEST_TIME:
            raise ValueError(_NOT_A_TIME)
        if date := _YEAR_LAST.match(text):
            if self.day_first is None:
                raise ValueError(_UNCLEAR_ORDER)
            day, month = (date[1], date[2]) if self.day_first else (date[2], date[1])
            year = date[3] if len(date[3]) == 4 else f"20{date[3]}"
            text = f"{year}-{month:0>2}-{day:0>2}{date[4]}"
        text = re.sub(r"(UTC|GMT)(?=[-+])", "", text)  # dateutil would turn the sign around
        try:
            if iso := re.search(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
                datetime(int(iso[1]), int(iso[2]), int(iso[3]))  # or it would swap day and month
                if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", text):
                    return datetime.fromisoformat(text)
            # dateutil guesses what the text leaves open, so it is asked again with other guesses.
            orders = [False] if iso else [False, True] if self.day_first is None else [
                self.day_first]
            one, *others = (parser.parse(text, default=default, dayfirst=order, tzinfos=self._zone)
                            for order in orders for default in _DEFAULTS)
        except LookupError as error:
            raise ValueError(f"names a zone, {error.args[0]}, that means different things in "
                             "different places; add one such as --timezone Europe/Paris") from error
        except (ValueError, ArithmeticError) as error:
            raise ValueError(_NOT_A_TIME) from error
        if one != others[0]:
            raise ValueError("lacks its year, month or day; write it like 2025-03-01 14:30:00")
        if one != others[-1]:
            raise ValueError(_UNCLEAR_ORDER)
        return datetime.combine(one.date(), one.timetz())

    def __call__(self, text: str) -> float:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = self._spelled(text)
        if not 1971 <= moment.year <= 2200:
            raise ValueError("looks like a placeholder; correct it, or leave an open end empty")
        if moment.tzinfo is None and self.options.zone:
            moment = moment.replace(tzinfo=self.options.zone)
        self.zoned.add(moment.tzinfo is not None)
        if len(self.zoned) > 1:
            raise ValueError("mixes times with and without a zone; name the zone of those "
                             "without, as in --timezone UTC")
        return (moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()) / 3600


class Times:
    """All times of a table are numbers, or all are dates, as most of its first are."""

    def __init__(self, table: Table, rows: pd.DataFrame, options: TimeOptions) -> None:
        self.table, self.rows = table, rows
        texts = [text for role in ("start", "end") if role in rows for text in rows[role].tolist()
                 if text.lower() not in _NO_TIME]
        self.read: Callable[[str], float]
        if 2 * sum(bool(_NUMBER.fullmatch(text)) for text in texts[:99]) > len(texts[:99]):
            self.read = _number_reader(table, texts, options.unit)
        else:
            self.read = _DateReader(texts, options)

    def column(self, role: str) -> list[float]:
        """NaN where a time is not given."""
        hours = []
        for row, text in zip(self.rows.index.tolist(), self.rows[role].tolist()):
            try:
                hours.append(math.nan if text.lower() in _NO_TIME else self.read(text))
            except ValueError as error:
                raise self.table.error(row, role, f"{quoted(text)} {error}") from error
        return hours

    def ends(self, starts: list[float]) -> list[float]:
        """A bare date after an exact start stands for any time in what is left of that day."""
        ends, dated, chance = self.column("end"), [], random.Random(1)
        for at, (start, end) in enumerate(zip(self.rows["start"].tolist(),
                                              self.rows["end"].tolist())):
            if ":" in start and _BARE_DATE.fullmatch(end) and starts[at] < ends[at] + 24:
                ends[at] = chance.uniform(max(starts[at], ends[at]), ends[at] + 24)
                dated.append(at)
        self.table.note(self.rows.index[dated], "gave a random time of day to {} whose end is "
                                                "only a date")
        return ends

    def option(self, name: str, text: str) -> float:
        if isinstance(self.read, _DateReader):
            self.read.zoned.clear()
        try:
            return self.read(text)
        except ValueError as error:
            raise LogError(f"{name}: {quoted(text)} {error}") from error
