"""Every key and measure that the glossary names exists in the program."""

import re

from program import MINIMAL, ROOT, faultline, run_json

# Between them, these scenarios turn on every mechanism whose measures the glossary names.
SCENARIOS = [
    [ROOT / "bench" / "everything.toml"],
    [ROOT / "inputs" / "sla.toml"],
    [MINIMAL, "--set", "drift.sigma=0.1",
     "--set", 'shortages={ share = 0.5, every = "9 d", lasts = "1 d" }',
     "--set", 'elastic={ policy = "replica_local", replica_nodes = 8 }'],
]


def named_in(column):
    """The code spans in that column of the glossary's tables."""
    rows = [line.split("|")[1:-1] for line in (ROOT / "docs/glossary.md").read_text().splitlines()
            if line.startswith("|")]
    index = [cell.strip() for cell in rows[0]].index(column)
    names = {name for row in rows for name in re.findall(r"`([^`]+)`", row[index])}
    assert names
    return names


def keys_of_the_program():
    keys = set()
    for section in faultline("keys").stdout.split("\n## ")[1:]:
        heading, _, body = section.partition("\n")
        tables = re.findall(r"`\[([\w.]+)\]`", heading)
        prefixes = [""] if heading == "Top level" else [f"{table}." for table in tables]
        keys |= {*tables, *(prefix + key for prefix in prefixes
                            for key in re.findall(r"^\| `(\w+)`", body, re.MULTILINE))}
    return keys


def test_every_key_in_the_glossary_exists():
    assert sorted(named_in("Keys") - keys_of_the_program()) == []


def test_every_measure_in_the_glossary_exists():
    measures = set()
    for scenario in SCENARIOS:
        summary = run_json(*scenario, "-n", 2, "-o", "glossary.h5", "--force")
        measures |= {*summary, *(f"time.{account}" for account in summary["time"])}
    assert sorted(named_in("Measures") - measures) == []
