"""Writes scenario files. Names are always quoted and escaped, so that they stay names."""

import json
import re
from typing import Any

from faultline._text import printable, time_unit

Key = tuple[str, ...]
Tables = dict[Key, dict[str, Any]]


def duration(hours: float) -> str:
    name, length = time_unit(hours)
    return f"{hours / length:.6g} {name}"


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def merged(*parts: Tables) -> Tables:
    """Key by key. A later part wins."""
    tables: Tables = {}
    for part in parts:
        for key, entries in part.items():
            tables[key] = tables.get(key, {}) | entries
    return tables


def dotted(key: Key) -> str:
    return ".".join(part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else _value(part) for part in key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{name} = {_value(each)}' for name, each in value.items())} }}"
    if isinstance(value, list):
        items, each_line = list(map(_value, value)), 1 if isinstance(value[0], list) else 8
        lines = [", ".join(items[at:at + each_line]) for at in range(0, len(items), each_line)]
        return f"[{lines[0]}]" if len(lines) == 1 else "[\n  " + ",\n  ".join(lines) + "]"
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str):
        return json.dumps(printable(value), ensure_ascii=False)
    return f"{value:.10g}"


def text(remarks: list[str], tables: Tables) -> str:
    lines = [f"# {printable(remark)}".rstrip() for remark in remarks]
    for key, entries in sorted(tables.items(), key=lambda table: table[0] != ()):
        lines += ["", f"[{dotted(key)}]"] if key else [""]
        lines += [f"{dotted((name,))} = {_value(value)}" for name, value in entries.items()]
    return "\n".join(lines) + "\n"
