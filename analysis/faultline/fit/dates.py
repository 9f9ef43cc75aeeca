"""Reads dates as people and programs write them, and refuses those that could mean two things."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Iterable

from dateutil import parser

_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)(.*)")
# dateutil reads the day once for all its rows, so the time of day is split off. It would also take
# one with dots or hyphens for a date; such a time of day counts here only if it follows a date.
_DAY_AND_CLOCK = re.compile(r"""
    (?P<before>.*?)
    (?: (?: (?<=/\d{4}): | [ T_,@-]+ | ^ ) (?=\d\d?:\d\d)                    # what precedes 09:22
      | (?<=\d) (?: ,?[ ]+ | [T_] | -(?=\d\d\.\d\d\.) ) (?=\d\d?[-.h]\d\d) )  # or 09.22 and 09h22
    (?P<clock> \d\d?[-.:h]\d\d )
    (?: (?: [.:] | (?<=-\d\d)- ) (?P<second>\d\d) (?P<fraction>[.,]\d+)? )? (?!\d)
    (?P<am_or_pm> [ ]?[AaPp]\.?[Mm]\b\.? )?
    (?P<after>.*)""", re.VERBOSE)
_AFTER_OFFSET = re.compile(r"([-+]\d\d:?\d\d) ?(?:[A-Z]{2,5}\b|[-+]\d+|\(.*\)|\[.*\])( m=.*)?")
_UNCLEAR_ORDER = "may have the day or the month first; give --day-first or --month-first"
_UNCLEAR_YEAR = ("may have the day, the month or the year first; give --day-first, --month-first "
                 "or --year-first")
_NOT_A_TIME = "is not a time; write it like 2025-03-01 14:30:00, or give --time-format"
_LONGEST_TIME = 200  # dateutil is slow to give up
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class TimeOptions:
    unit: str | None = None
    day_first: bool | None = None
    zone: tzinfo | None = None
    year_first: bool = False
    format: str | None = None  # as for strptime
    duration_unit: str | None = None


class Placeholder(ValueError):
    """A date that programs write where they have none."""

    def __str__(self) -> str:
        return "looks like a placeholder; correct it, or leave it empty"


def whole(number: str) -> str:
    """Drops the ".0" that pandas gives whole numbers in a column with gaps."""
    return number.removesuffix(".0")


def _possible_orders(dates: list[re.Match[str]]) -> list[str]:
    first, second, third = ([int(date[at]) for date in dates] or [1] for at in (1, 3, 4))
    return [order for order, is_possible in (
        ("dmy", max(first) <= 31 and max(second) <= 12),
        ("mdy", max(first) <= 12 and max(second) <= 31),
        ("ymd", max(second) <= 12 and 1 <= min(third) and max(third) <= 31)) if is_possible]


@lru_cache(1 << 12)
def _time_of_day(clock: str, am_or_pm: str | None) -> timedelta:
    clock = re.sub(r"\D", ":", clock)
    if clock == "24:00":
        return timedelta(days=1)
    try:
        read: datetime = parser.parse(clock + (am_or_pm or ""), default=_EPOCH)
    except ValueError as error:
        raise ValueError(_NOT_A_TIME) from error
    return read - _EPOCH


class DateReader:
    """Converts dates to hours since 1970. Days and times of day repeat, so each is parsed once."""

    def __init__(self, texts: Iterable[str], options: TimeOptions) -> None:
        self.options, self.format = options, options.format
        self.notes: list[str] = []
        self.first: datetime | None = None
        self._days: dict[str, datetime] = {}
        self.order = "ymd" if options.year_first else {True: "dmy", False: "mdy", None: None}[
            options.day_first]
        if self.order or self.format:
            return
        dates = [date for date in map(_NUMERIC.match, {text[:13] for text in texts}) if date]
        orders = _possible_orders(dates)
        if dates and len(orders) == 1:
            self.order = orders[0]
        elif dates and orders == ["dmy", "mdy"] and all(date[2] == "." for date in dates):
            self.order = "dmy"
            self.notes.append("took dates with dots to have the day first; if they have not, "
                              "give --month-first")

    def _zone(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if not name:
            return None
        for month in (1, 7):
            season = datetime(2025, month, 1, tzinfo=self.options.zone)
            if season.tzname() == name:
                return timezone(season.utcoffset() or timedelta())
        raise LookupError(name)

    def _year_first(self, text: str) -> str:
        if not (date := _NUMERIC.match(text)):
            return text
        if self.order is None:
            raise ValueError(_UNCLEAR_ORDER if len(date[4]) == 4 else _UNCLEAR_YEAR)
        year = "%Y" if len(date[4]) == 4 else "%y"
        spelling = {"dmy": f"%d %m {year}", "mdy": f"%m %d {year}", "ymd": "%y %m %d"}[self.order]
        try:
            day = datetime.strptime(f"{date[1]} {date[3]} {date[4]}", spelling)
        except ValueError as error:
            raise ValueError(f"is no date in the order {self.order.upper()}; correct it, or give "
                             "--day-first, --month-first or --year-first") from error
        return day.date().isoformat() + date[5]

    def _spelled(self, text: str) -> datetime:
        if re.match(r"0000-00-00|0001-01-01", text):
            raise Placeholder
        text = _AFTER_OFFSET.sub(r"\1", self._year_first(text))
        text = re.sub(r"(UTC|GMT)(?=[-+])", "", text)  # dateutil would turn the sign around
        try:
            if iso := re.search(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text) or re.match(
                    r"(\d{4})(\d\d)(\d\d)\b", text):
                datetime(int(iso[1]), int(iso[2]), int(iso[3]))  # dateutil would swap day and month
            if re.search(r"\s\d+[.,]\d+(?![.,\d])", text):
                raise ValueError  # dateutil would drop the fraction
            # dateutil guesses what the text leaves open, so it is asked again with other guesses.
            orders = [False] if iso else [self.order == "dmy"] if self.order else [False, True]
            one, *others = (parser.parse(text, default=default, dayfirst=order, tzinfos=self._zone,
                                         yearfirst=self.order == "ymd")
                            for order in orders for default in _DEFAULTS)
        except LookupError as error:
            raise ValueError(f"names a zone, {error.args[0]}, that means different things in "
                             "different places; add one such as --timezone Europe/Paris") from error
        except (ValueError, ArithmeticError) as error:
            raise ValueError(_NOT_A_TIME) from error
        if one != others[0]:
            raise ValueError("lacks its year, month or day; write it like 2025-03-01 14:30:00, as "
                             "journalctl -o short-iso and dmesg -T do")
        if one != others[-1]:
            raise ValueError(_UNCLEAR_ORDER)
        return datetime.combine(one.date(), one.timetz())

    def _in_parts(self, text: str) -> datetime:
        if len(text) > _LONGEST_TIME:
            raise ValueError(_NOT_A_TIME)
        clock = timedelta()
        if parts := _DAY_AND_CLOCK.match(text):
            before, minute, second, fraction, am_or_pm, after = parts.groups()
            text, clock = f"{before} 00:00 {after.strip()}", _time_of_day(minute, am_or_pm)
            if second:
                if second > "60":
                    raise ValueError(_NOT_A_TIME)
                clock += timedelta(0, float(second + (fraction or "").replace(",", ".")))
        if (day := self._days.get(text)) is None:
            day = self._days[text] = self._spelled(text)
        if day.year == 9999:
            raise Placeholder
        if parts and day.time() != time():
            raise ValueError(_NOT_A_TIME)
        return day + clock

    def _moment(self, text: str) -> datetime:
        if self.format:
            try:
                return datetime.strptime(text if "." in self.format else whole(text), self.format)
            except (ValueError, re.error) as error:
                raise ValueError(f"does not fit the format {self.format}; correct it, or give "
                                 "another --time-format") from error
        # Python would take the dot of 09.22 to begin a fraction of a second.
        if (text[4:5] == "-" or text[8:9] == "T") and text[13:14] not in (".", ",", "-"):
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        return self._in_parts(text)

    def __call__(self, text: str) -> float:
        moment = self._moment(text)
        if not 1971 <= moment.year <= 2200:
            if moment.year in (1, 1753, 1899, 1900, 1969, 1970, 2999, 9999):
                raise Placeholder
            raise ValueError(f"is in the year {moment.year}; correct it")
        if moment.tzinfo is None and self.options.zone:
            moment = moment.replace(tzinfo=self.options.zone)
        self.first = self.first or moment
        if (moment.tzinfo is None) != (self.first.tzinfo is None):
            raise ValueError("mixes times with and without a zone; name the zone of those "
                             "without, as in --timezone UTC")
        return (moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()) / 3600
