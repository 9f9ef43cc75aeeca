"""Seeded changes to text, JSON and HDF5 files. FUZZ_FACTOR=100 makes a hundred times as many."""

import json
import os
import random
import re

import h5py
import numpy as np

ODD_TEXTS = ["", "0", "-1", "1e99", "-1e99", "1e999", "9" * 400, "9" * 5000, "nan", "inf", "1,5",
             "٣", "²", "ß", "\x1b[2J", "\ufeff", '"', "'", ",", ";", "|", "\t", "\n", "#", "{",
             "{}", "[", "[]", "null", "\\ud800", "\\u0000", "n[1-999999999]", "n[2-1]", "[1-",
             "+99:99", "Z", " CEST", "0001-01-01", "9999-12-31T23:59:59-23:59", "x" * 140_000,
             '{"a":' * 400 + "1" + "}" * 400, "[" * 3000]
ODD_JSON = [None, True, -1, 0, 0.5, 1e308, 2**64, "", "text", [], [1], [[]], {}, {"count": 1}]
ODD_ARRAYS = [0, -1, 2**62, 1e300, np.nan, "", "text", "[]", "{}", np.bytes_("fixed"),
              np.zeros(0), np.zeros(3), np.full(3, 2**40), np.zeros((2, 2)), ["a", "b"],
              np.zeros(2, "i4,f8"), h5py.Empty("f8")]


def dice(count):
    """One generator for each mutation, so that a failure can be repeated from its number."""
    for number in range(round(count * float(os.environ.get("FUZZ_FACTOR", 1)))):
        yield number, random.Random(number)


def mutated_text(text, die):
    pieces = re.findall(die.choice([r"\d+|\D+", r"\w+|\W", r"[^,;|\n\"]+|[\s\S]", r".*\n?"]), text)
    for _ in range(die.choice([1, 1, 2, 5])):
        at = die.randrange(len(pieces))
        odd = die.choice(ODD_TEXTS)
        pieces[at] = die.choice([odd, odd, pieces[at] + odd, die.choice(pieces), ""])
    return "".join(pieces)


def mutated_json(text, die):
    holder = whole = json.loads(text)
    while True:
        key = die.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], (dict, list))) or die.random() < 0.4:
            break
        holder = holder[key]
    if die.random() < 0.2:
        del holder[key]
    else:
        holder[key] = die.choice(ODD_JSON)
    return json.dumps(whole)


def places(path):
    """The members of an HDF5 file, and its attributes as MEMBER@NAME."""
    with h5py.File(path) as file:
        members = []
        file.visit(members.append)
        return members + [f"{member}@{name}" for member in ["/", *members]
                          for name in file[member].attrs if name.islower()]


def _refilled(item, die):
    if item.name.endswith(("/json", "/page")):
        return mutated_json(item.asstr()[()], die)
    if item.dtype == object:
        return mutated_text(item.asstr()[()], die) if item.shape == () else "same"
    return die.choice([-1, 0, 99, 1e18, np.nan])


def damage(path, place, die):
    """Leaves a valid HDF5 file in which `place` is missing, or is not what it should be."""
    member, _, attribute = place.partition("@")
    with h5py.File(path, "r+") as file:
        holder, name = (file[member].attrs, attribute) if attribute else (file, member)
        is_dataset = isinstance(holder[name], h5py.Dataset)
        labels = {key: value for key, value in holder[name].attrs.items()
                  if key.islower()} if is_dataset else {}
        if is_dataset and die.random() < 0.5:
            holder[name][...] = np.array(_refilled(holder[name], die), dtype=None
                                         if holder[name].dtype != object else object)
            return
        del holder[name]
        choice = die.randrange(3 if attribute else 7)
        if choice in (1, 2, 3):
            holder[name] = die.choice(ODD_ARRAYS)
        elif choice == 4:
            file.create_dataset(name, (die.choice([2**31, 2**50]),), "u1", chunks=(1024,))
        elif choice == 5:
            file.create_group(name)
        elif choice == 6:
            file[name] = h5py.SoftLink(die.choice(["/nowhere", f"/{name}", "/"]))
        if not attribute and choice in (1, 2, 3, 4):
            file[name].attrs.update(labels)
