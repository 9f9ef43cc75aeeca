"""Names, groups and leaves out the categories of a log's faults."""

import unicodedata
from fnmatch import fnmatchcase

import pandas as pd

from faultline._text import printable
from faultline.fit.files import COLOUR
from faultline.fit.messages import LogError, quoted, some
from faultline.fit.table import Table

MOST_CATEGORIES = 30
_RARE = 3  # a category with fewer rows is rare
_MANY_RARE = 5
_NAME_BYTES = 180  # the engine allows 200, and a suffix may follow

Patterns = list[tuple[str, str]]  # each pattern with the group or the effect that it assigns


def one_spelling(names: pd.Series, ignored: str = "") -> pd.Series:
    """Gives the commonest spelling to names that differ only in case, spacing, a final full stop or
    the characters `ignored`."""
    spellings: dict[str, str] = {}
    chosen = {}
    for name, _ in sorted(names.value_counts().items(), key=lambda item: (-item[1], item[0])):
        tidy = " ".join(printable(COLOUR.sub("", name)).split())
        tidy = tidy.encode()[:_NAME_BYTES].decode(errors="ignore")
        key = unicodedata.normalize("NFKC", tidy).casefold().rstrip(".")
        chosen[name] = spellings.setdefault(key.translate(str.maketrans("", "", ignored)), tidy)
    return names.map(chosen)


def one_category(names: pd.Series) -> pd.Series:
    """The engine refuses two modes whose names differ only in these characters."""
    return one_spelling(names, " -_")


def _matching(categories: list[str], option: str, pattern: str) -> list[str]:
    found = [name for name in categories if name.casefold() == pattern.casefold()] or [
        name for name in categories if fnmatchcase(name.casefold(), pattern.casefold())]
    if not found:
        raise LogError(f"{option}: no category matches {quoted(pattern)}; use a name, or a "
                       f"pattern with *, for some of {some(categories, 30)}")
    return found


def _grouped(table: Table, rows: pd.DataFrame, given: Patterns) -> pd.DataFrame:
    """Makes the first matching group a row's category, and keeps the log's own as `reason`."""
    reasons = rows["category"].mask(rows["category"] == "", "unknown")
    known = sorted(reasons.unique())
    groups = {reason: name for pattern, name in reversed(given)
              for reason in _matching(known, "--group", pattern)}
    table.note(rows.index[reasons.isin(list(groups))], "put {} in groups")
    return rows.assign(reason=reasons, category=one_category(reasons.map(groups).fillna(reasons))
                       if groups else reasons)


def apply_categories(table: Table, rows: pd.DataFrame, groups: Patterns, given_effects: Patterns,
                     ignore: list[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Drops ignored categories and pools the rarest. Also returns each category's effect."""
    rows = _grouped(table, rows, groups)
    categories = sorted(rows["category"].unique())
    effects = dict.fromkeys(categories, "crash")
    for pattern, effect in given_effects:
        effects |= dict.fromkeys(_matching(categories, "--effect", pattern), effect)
    known = sorted({*categories, *rows["reason"].unique()})
    ignored = [name for each in ignore for name in _matching(known, "--ignore", each)]
    rows = table.drop(rows, rows["category"].isin(ignored) | rows["reason"].isin(ignored),
                      "of ignored categories")
    counts = rows.groupby("category").size().sort_values(ascending=False, kind="stable")
    if len(rare := list(counts.index[counts < _RARE])) >= _MANY_RARE:
        table.notes.append(f"{table.path}: {len(rare):,} categories have under {_RARE} faults "
                           f"each, too few for a rate: {some(rare, 3)}; join those of one cause "
                           "with --group 'PATTERN=NAME', where * matches any text")
    pools = {name: f"other ({effects[name]})" for name in counts.index[MOST_CATEGORIES:]}
    table.note(rows.index[rows["category"].isin(list(pools))],
               f"pooled {{}} outside the {MOST_CATEGORIES} commonest categories")
    effects |= {pool: effects[name] for name, pool in pools.items()}
    return rows.assign(category=rows["category"].map(pools).fillna(rows["category"])), effects
