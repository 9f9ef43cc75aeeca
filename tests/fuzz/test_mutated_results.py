"""Valid HDF5 files with wrong contents. What corrupt bytes do to libhdf5 is not ours to test."""

import shutil
import subprocess

import h5py
import pytest
from mutations import damage, dice, places
from program import MINIMAL, command, faultline

from faultline import Result, ResultError

COMMANDS = {
    "run": ["run", MINIMAL, "--threads", 1],
    "sweep": ["sweep", MINIMAL, "--threads", 1, "--set", 'sweep."cluster.nodes"=[129, 130]'],
}
READ_BY_THE_PROGRAM = ("/@", "scenario", "summary/json", "summary/page", "state/", "samples/good")


@pytest.fixture(scope="module", params=COMMANDS)
def original(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / f"{request.param}.h5"
    faultline(*COMMANDS[request.param], "-n", 10, "-o", path)
    return path


def damaged_copies(original, among, count):
    for number, die in dice(count):
        place = die.choice(among)
        shutil.copy(original, "damaged.h5")
        damage("damaged.h5", place, die)
        yield f"mutation {number}, of {place}"


PARTS = {
    "header": lambda result: (repr(result), result.title, result.scenario, result.paragraphs),
    "summary": lambda result: result.summary,
    "data": lambda result: result.data,
    "curves": lambda result: result.curves,
    "fabric": lambda result: result.fabric,
    "samples": lambda result: result.samples.load(),
    "distribution": lambda result: result.distribution("failures.gpu"),
    "trace": lambda result: result.trace("worst"),
    "setting": lambda result: result.setting("deadline"),
}
PARTS_OF = {"run": PARTS.keys() - {"data"}, "sweep": {"header", "data", "fabric", "setting"}}


def readable_parts(path):
    """The names of the parts that Python reads. Any error but a ResultError escapes."""
    try:
        result = Result(path)
    except ResultError:
        return set()
    readable = set()
    with result:
        for name, read in PARTS.items():
            try:
                read(result)
                readable.add(name)
            except ResultError:
                pass
    return readable


def accepting_commands(original, path):
    """The names of the commands that take the file. The others must refuse it with a message."""
    accepting = set()
    for name, arguments in {
        "summary": ["summary", path],
        "merge": ["merge", path, "-o", "merged.h5", "--force"],
        "resume": [*COMMANDS[original.stem], "-n", 10, "-o", path, "--resume"],
    }.items():
        done = subprocess.run(command(*arguments), capture_output=True, timeout=60)
        if done.returncode == 0:
            accepting.add(name)
        else:
            assert done.returncode in (1, 2) and done.stderr.startswith(b"error: "), done
    return accepting


def test_an_undamaged_result_is_read_in_full(original):
    shutil.copy(original, "whole.h5")
    assert readable_parts("whole.h5") == PARTS_OF[original.stem]
    expected = {"summary", "resume", "merge"} if original.stem == "run" else {"summary", "resume"}
    assert accepting_commands(original, "whole.h5") >= expected


@pytest.mark.parametrize("original", ["run"], indirect=True)
@pytest.mark.parametrize("group, part", [("curves", "curves"), ("samples", "samples"),
                                         ("traces", "trace"), ("distributions", "distribution")])
def test_python_refuses_only_the_part_that_is_missing(original, group, part):
    shutil.copy(original, "damaged.h5")
    with h5py.File("damaged.h5", "r+") as file:
        del file[group]
    assert readable_parts("damaged.h5") == PARTS_OF["run"] - {part}


def test_python_reads_or_refuses_a_damaged_result(original):
    among = [place for place in places(original)
             if not place.startswith("distributions/") or "failures/gpu" in place]
    readable = set()
    for mutation in damaged_copies(original, among, 10):
        print(mutation)  # pytest shows it if the test fails
        readable |= readable_parts("damaged.h5")
    # A mutation damages one place, so each part survives some of them.
    assert readable == PARTS_OF[original.stem]


def test_the_program_reads_or_refuses_a_damaged_result(original):
    among = [place for place in places(original) if place.startswith(READ_BY_THE_PROGRAM)
             and "@" not in place[2:]]
    outcomes = []
    for mutation in damaged_copies(original, among, 8):
        print(mutation)
        outcomes.append(accepting_commands(original, "damaged.h5"))
    assert set().union(*outcomes) >= {"summary", "resume"}


def test_an_array_that_is_declared_but_not_stored_is_not_read(original):
    shutil.copy(original, "hollow.h5")
    state = "state/run" if original.stem == "run" else "state/journal"
    with h5py.File("hollow.h5", "r+") as file:
        del file[state]
        for name in state, "summary/more":
            file.create_dataset(name, (2**31,), "u1", chunks=(1024,))
    with pytest.raises(ResultError, match="larger than what is stored"):
        Result("hollow.h5")
    done = faultline(*COMMANDS[original.stem], "-n", 10, "-o", "hollow.h5", "--resume", status=2)
    assert "implausibly large" in done.stderr


def test_a_result_with_damaged_state_is_named_and_can_be_replaced(original):
    shutil.copy(original, "out.h5")
    with h5py.File("out.h5", "r+") as file:
        [state] = file["state"].values()
        state[...] = 7
    again = [*COMMANDS[original.stem], "-n", 10, "-o", "out.h5", "--resume"]
    assert "out.h5: is truncated or damaged" in faultline(*again, status=2).stderr
    faultline(*again, "--force")


@pytest.mark.parametrize("name, content", [
    ("summary/json", "[]"), ("summary/json", '{"title": "", "trajectories": {}}'), ("summary", 1)])
def test_python_refuses_a_summary_of_another_type(original, name, content):
    shutil.copy(original, "odd.h5")
    with h5py.File("odd.h5", "r+") as file:
        del file[name]
        file[name] = content
        file[name].attrs.update(units="1", long_name="")
    with pytest.raises(ResultError) as refusal:
        Result("odd.h5")
    h5py.File("odd.h5", "r+").close()  # it was not left open
    assert "damaged" in str(refusal.value)
