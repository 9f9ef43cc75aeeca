"""Python's values as the TOML and the options that the commands read. The commands check them."""

import datetime
import json
import numbers
import os
import re
from decimal import Decimal
from itertools import islice
from typing import Any, Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from faultline.errors import InputError

_Plain = bool | int | float | str | list[Any] | dict[str, Any]

_MOST_VALUES = 1_000_000  # in one list, so that an endless generator gets a message
_SECONDS_IN = {"d": 86_400, "h": 3_600, "min": 60}
_RANGE_KEYS = {"from", "to", "step", "factor"}
_BARE_NAME = re.compile(r"[A-Za-z0-9_-]+")
_DOTTED_NAMES = re.compile(r"[A-Za-z0-9_.-]+")


def _duration(seconds: float) -> str:
    for unit, length in _SECONDS_IN.items():
        if seconds % length == 0:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds!r} s"


def _is_midnight(value: Any) -> bool:
    """Whether it is a moment at 00:00 with no time zone, which is how pandas holds a date."""
    if not isinstance(value, (datetime.datetime, np.datetime64)) or pd.isna(value):
        return False
    if isinstance(value, np.datetime64):
        return bool(value == value.astype("datetime64[D]"))
    return value.tzinfo is None and value.time() == datetime.time()


def _time(value: Any, key: str) -> str:
    if pd.isna(value):
        raise InputError(f"{key}: NaT is no time; give one, or leave the key out")
    if isinstance(value, np.timedelta64):
        if np.datetime_data(value.dtype)[0] in ("Y", "M", "generic"):
            raise InputError(f"{key}: {value!r} has no fixed length; give it in days or hours")
        return _duration(float(value / np.timedelta64(1, "s")))
    if isinstance(value, np.datetime64):
        is_day = np.datetime_data(value.dtype)[0] == "D"
        return str(value) if is_day else str(pd.Timestamp(value).isoformat())
    if isinstance(value, datetime.timedelta):
        return _duration(value.total_seconds())
    return str(value.isoformat())


def _plain(value: Any, key: str) -> _Plain:
    """The value in the types that TOML has. `key` is for messages."""
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)):
        return _time(value, key).partition("T")[0] if _is_midnight(value) else _time(value, key)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, np.floating):
        return float(str(value))  # so that a float32 of 0.1 is 0.1
    if isinstance(value, (numbers.Real, Decimal)):
        return float(value)
    if isinstance(value, (str, os.PathLike)):
        return str(os.fsdecode(value))
    if isinstance(value, Mapping):
        return {str(name): _plain(each, f"{key}.{name}") for name, each in value.items()}
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return _plain(value[()], key)
    if hasattr(value, "to_numpy"):  # of pandas or xarray
        return _plain(value.to_numpy(), key)
    if isinstance(value, Iterable) and not isinstance(value, (bytes, set, frozenset)):
        values = list(islice(value, _MOST_VALUES + 1))
        if len(values) > _MOST_VALUES:
            raise InputError(f"{key}: has over {_MOST_VALUES:,} values; give fewer")
        moments = [each for each in values if isinstance(each, (datetime.datetime, np.datetime64))]
        if len(moments) == len(values) and not all(map(_is_midnight, moments)):
            return [_time(each, key) for each in values]  # midnight is one time of day among others
        return [_plain(each, key) for each in values]
    raise InputError(f"{key}: {value!r:.60} cannot be used; give a number, a string, a timedelta, "
                     "a date, a list or a dict")


def as_typed(value: Any) -> Any:
    """A date, or several, as the text that a command was given for it."""
    return _plain(value, "date")


def _name(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else _toml(name)


def _toml(value: _Plain) -> str:
    """One line of TOML. tomlkit would take longer over a scenario than a small run takes."""
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_name(name)} = {_toml(each)}' for name, each in value.items())}}}"
    if isinstance(value, str):  # TOML escapes what JSON does, and one character more
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return repr(value).lower()


def _lines(key: str, value: _Plain) -> Iterator[str]:
    """A line for each value, as the order of the lines is the order of a grid's axes."""
    if isinstance(value, dict) and value:
        for name, each in value.items():
            yield from _lines(f"{key}.{_name(name)}", each)
    else:
        yield f"{key} = {_toml(value)}\n"


def scenario_text(scenario: Mapping[str, Any]) -> str:
    """A name at the top level may be a dotted key, as no table of a scenario has a dot."""
    return "".join(line for name, value in scenario.items() for line in _lines(
        name if _DOTTED_NAMES.fullmatch(str(name)) else _name(str(name)), _plain(value, name)))


def scenario_of(text: str) -> dict[str, Any]:
    import tomlkit  # which reading results does not need
    return tomlkit.parse(text).unwrap()


def assignments(settings: Any) -> Any:
    """The KEY=VALUE of --set for each entry of a dict. Anything else is taken to be those."""
    if not isinstance(settings, Mapping):
        return settings
    return [f"{key}={_toml(_plain(value, key))}" for key, value in settings.items()]


def _axes(key: str, values: _Plain) -> Iterator[str]:
    if isinstance(values, dict) and "dist" not in values and not values.keys() <= _RANGE_KEYS:
        for name, each in values.items():
            yield from _axes(f"{key}.{_name(name)}", each)
    elif isinstance(values, str):  # as on the command line, such as "30min:4h:x2"
        yield f"{key}={values}"
    else:
        yield f"{key}={_toml(values if isinstance(values, (list, dict)) else [values])}"


def axes(vary: Any) -> Any:
    """The KEY=VALUES of --vary for each entry of a dict. A tuple of keys varies them together."""
    if not isinstance(vary, Mapping):
        return vary
    keys = [",".join(key) if isinstance(key, tuple) else str(key) for key in vary]
    return [axis for key, values in zip(keys, vary.values())
            for axis in _axes(key, _plain(values, key))]


def _word(value: _Plain) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def option_words(options: Mapping[str, Any]) -> list[str]:
    """Keywords as long options. True is a switch, and a list or a dict repeats the option."""
    words = []
    for name, given in options.items():
        option = "--" + name.replace("_", "-")
        value = False if given is None else _plain(given, name)
        if isinstance(value, bool):
            words += [option] if value else []
        elif isinstance(value, dict):
            words += [f"{option}={key}={_word(each)}" for key, each in value.items()]
        else:
            words += [f"{option}={_word(each)}"
                      for each in (value if isinstance(value, list) else [value])]
    return words


def path_text(path: Any, what: str) -> str:
    """Expands ~, as a shell does for the command line."""
    if not isinstance(path, (str, os.PathLike)):
        raise InputError(f"{what}: {path!r:.60} is no path; give a string or a Path")
    return os.path.expanduser(os.fsdecode(path))
