"""Turns the times of a log into hours, whether they are dates, numbers or durations."""

import math
import random
import re
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Callable

import numpy as np
import pandas as pd

from faultline.fit.columns import is_bare_day, unit_in
from faultline.fit.dates import DateReader, Placeholder, whole
from faultline.fit.dates import TimeOptions as TimeOptions
from faultline.fit.estimates import Floats
from faultline.fit.messages import LogError, quoted
from faultline.fit.table import SAMPLE_ROWS, Table

HOURS_IN = {"ns": 1 / 3.6e12, "us": 1 / 3.6e9, "ms": 1 / 3.6e6, "s": 1 / 3600, "min": 1 / 60,
            "h": 1.0, "d": 24.0}
_UNITS = ", ".join(HOURS_IN)
NOTHING = {"", "unknown", "none", "null", "nan", "nat", "na", "n/a", "#n/a", "-", "--", "–", "—",
           "?", "\\n", "(null)", "<none>", "<nil>", "none assigned", "unassigned", "tbd", "tba"}
_NO_TIME = NOTHING | {"open", "ongoing", "pending", "unresolved", "still down", "never"}
_NUMBER = re.compile(r"[-+]?(\d+(?:[.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_UNIX = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_COMPACT = {8: ["%Y%m%d", "%d%m%Y", "%m%d%Y"],
            10: ["%Y%m%d%H", "%y%m%d%H%M", "%d%m%y%H%M", "%m%d%y%H%M"],
            12: ["%Y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%Y%H%M", "%m%d%Y%H%M", "%d%m%y%H%M%S"],
            14: ["%Y%m%d%H%M%S", "%d%m%Y%H%M%S", "%m%d%Y%H%M%S"]}
_FEWEST_COMPACT = 6  # with this many different numbers, chance would not make dates of all
_SPAN = re.compile(r"(\d+(\.\d+)? ?[a-z]{1,7},? ?){1,5}(\d+:\d\d:\d\d(\.\d+)?)?"
                   r"|\d+:\d\d:\d\d(\.\d+)?|P(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?")

Reader = Callable[[str], float]


def _number_reader(texts: list[str], unit: str | None, remedy: str) -> Reader:
    commas_are_decimal = any("," in text and not _THOUSANDS.fullmatch(text) for text in texts)

    def read(text: str) -> float:
        if not (text.isascii() and text.isdigit() or _NUMBER.fullmatch(text)) or len(text) > 99:
            raise ValueError("is not a plain number, as other times are; write it like 1234.5")
        if unit is None:
            raise ValueError(f"has no unit; give {remedy}")
        if "," in text and not commas_are_decimal:
            raise ValueError("may have a decimal comma or a thousands one; write it like 1234.5")
        return float(text.replace(",", ".")) * HOURS_IN[unit]
    return read


def _unix_unit(sample: list[str]) -> str | None:
    values = [float(text.replace(",", ".")) for text in sample if _NUMBER.fullmatch(text)]
    values = [value for value in values if value > 0] or [0]
    return next((unit for unit, second in _UNIX.items()
                 if 1e9 * second <= min(values) and max(values) < 4e9 * second), None)


def _compact_format(sample: list[str]) -> str | None:
    """The format of dates that are all digits. Of several that fit, the one that gives much the
    shortest log wins."""
    texts = sorted({text for text in map(whole, sample) if text.isdigit() and text != "0"})
    length, spans = len(texts[len(texts) // 2]) if texts else 0, {}
    for spelling in _COMPACT.get(length, []):
        moments = []
        for text in texts:
            try:
                moments.append(datetime.strptime(text, spelling))
            except ValueError:
                continue
            if not 1971 <= moments[-1].year <= 2099 or moments[-1].strftime(spelling) != text:
                moments.pop()
        if len(moments) >= 0.9 * len(texts):
            spans[spelling] = max(moments) - min(moments)
    fitting = sorted(spans, key=spans.__getitem__)
    if len(fitting) > 1 and spans[fitting[1]] <= 5 * spans[fitting[0]] or (
            fitting and len(texts) < _FEWEST_COMPACT and _unix_unit(sample)):
        raise ValueError(f"may be a date, as {' or '.join(fitting)}, or a number; give "
                         "--time-format or --time-unit")
    return fitting[0] if fitting else None


def _duration_reader(texts: list[str], unit: str | None) -> Reader:
    number = _number_reader([text for text in texts if _NUMBER.fullmatch(text)], unit,
                            f"--duration-unit, one of {_UNITS}")

    @cache
    def spelled(text: str) -> float:
        if re.fullmatch(r"\d+:\d\d", text):
            if unit not in ("h", "min"):
                raise ValueError("may be hours and minutes, or minutes and seconds; give "
                                 "--duration-unit h or min")
            return spelled(f"{text}:00") * HOURS_IN[unit]
        text = text if text.startswith("P") else re.sub(r"(hr|min|sec)s\b", r"\1", text.lower())
        text = re.sub(r"^(\d+)-(?=\d+:)", r"\1 days ", text)  # Slurm writes days-HH:MM:SS
        try:
            if len(text) > 60 or not _SPAN.fullmatch(text):
                raise ValueError
            return float(pd.Timedelta(re.sub(r"(?<=[\d ])d\b", "D", text)).total_seconds()) / 3600
        except (ValueError, ArithmeticError) as error:
            raise ValueError("is not a duration; write it like 2h 30m or 02:30:00") from error
    return lambda text: number(text) if _NUMBER.fullmatch(text) else spelled(text)


class Times:
    """Reads a table's times, all as numbers or all as dates, going by the majority of a sample."""

    def __init__(self, table: Table, rows: pd.DataFrame, options: TimeOptions) -> None:
        self.table, self.rows, self.options = table, rows, options
        self.texts = {role: self._joined(role) for role in ("start", "end") if role in rows}
        texts = [text for column in self.texts.values() for text in column]
        given = [text for text in texts[::1 + len(texts) // SAMPLE_ROWS]
                 if text.lower() not in _NO_TIME]
        self.is_unix, self.dates = False, None
        if not options.format and 2 * len(list(filter(_NUMBER.fullmatch, given))) > len(given):
            unit = options.unit or unit_in(table.names["start"])
            if unit or not (spelling := self._compact(given)):
                unit = unit or _unix_unit(given)
                self.is_unix = unit is not None and unit == _unix_unit(given)
                self.read = _number_reader(texts, unit, (
                    f"--time-unit, one of {_UNITS} (d for a spreadsheet's dates), "
                    "or --time-format"))
                return
            options = replace(options, format=spelling)
        self.read = self.dates = DateReader(texts, options)
        for note in self.dates.notes:
            table.tell(note)

    def _joined(self, role: str) -> list[str]:
        texts: list[str] = self.rows[role].tolist()
        if f"{role} clock" not in self.rows:
            return texts
        return [day if day.lower() in _NO_TIME or not clock else f"{day} {clock}"
                for day, clock in zip(texts, self.rows[f"{role} clock"].tolist())]

    def _compact(self, sample: list[str]) -> str | None:
        try:
            spelling = _compact_format(sample)
        except ValueError as error:
            raise self.table.error(self.rows.index[0], "start",
                                   f"{quoted(self.texts['start'][0])} {error}") from error
        if spelling:
            self.table.tell(f"read times such as {sample[0]} as {spelling}; if they are not, give "
                            "--time-format or --time-unit")
        return spelling

    def _read_all(self, role: str, texts: list[str], read: Reader) -> Floats:
        hours = []
        for row, text in zip(self.rows.index.tolist(), texts):
            try:
                hours.append(math.nan if text.lower() in _NO_TIME else read(text))
            except ValueError as error:
                if not (role == "end" and (isinstance(error, Placeholder) or text == "0")):
                    raise self.table.error(row, role, f"{quoted(text)} {error}") from error
                hours.append(math.nan)
        return np.array(hours, float)

    def column(self, role: str) -> Floats:
        """The column in hours. It is NaN where a time is missing, or an end is a placeholder."""
        hours = self._read_all(role, self.texts[role], self.read)
        if self.is_unix:
            hours[hours <= 0] = math.nan
        return hours

    def _durations(self) -> Floats:
        texts = self.rows["duration"].tolist()
        unit = (self.options.duration_unit or unit_in(self.table.names["duration"])
                or (None if self.is_unix else self.options.unit))
        return self._read_all("duration", texts, _duration_reader(texts, unit))

    def ends(self, starts: Floats) -> Floats:
        """A bare date after an exact start stands for any time in what is left of that day."""
        if "end" not in self.rows:
            return starts + self._durations() if "duration" in self.rows else starts
        ends, dated, chance = self.column("end"), [], random.Random(1)
        for at, (start, end) in enumerate(zip(self.texts["start"], self.texts["end"])):
            if ":" not in end and ":" in start and is_bare_day(end) and starts[at] < ends[at] + 24:
                ends[at] = chance.uniform(max(starts[at], ends[at]), ends[at] + 24)
                dated.append(at)
        self.table.note(self.rows.index[dated], "gave a random time of day to {} whose end is "
                                                "only a date")
        return ends

    def option(self, name: str, text: str | None) -> float | None:
        """Reads an option's time, spelled as the log's are, or as a plain date if the log has
        dates."""
        if not text:
            return None
        try:
            if re.match(r"\d{4}-\d", text) and (self.dates or self.is_unix):
                shown = self.clock(0.0)
                zone = self.options.zone or (shown.tzinfo if shown else None)
                return DateReader([], TimeOptions(zone=zone))(text)
            if self.dates:
                self.dates.first, first = None, self.dates.first
                hours, self.dates.first = self.dates(text), first
                return hours
            return self.read(text)
        except ValueError as error:
            raise LogError(f"{name}: {quoted(text)} {error}") from error

    def clock(self, hours: float) -> datetime | None:
        """The given time as the log's own clock shows it."""
        first = self.dates.first if self.dates else None
        if not (first or self.is_unix) or not 0 <= hours < 3e6:
            return None
        moment = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=round(hours * 3600))
        if first and first.tzinfo is None:
            return moment.replace(tzinfo=None)
        return moment.astimezone(self.options.zone or (first.tzinfo if first else timezone.utc))
