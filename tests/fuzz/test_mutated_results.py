"""Valid HDF5 files with wrong contents. What corrupt bytes do to libhdf5 is not ours to test."""

import shutil
import subprocess
from contextlib import suppress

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


def read_everything(path):
    with Result(path) as result:
        for read in (lambda: (repr(result), result.title, result.scenario, result.paragraphs),
                     lambda: result.summary, lambda: result.data, lambda: result.curves,
                     lambda: result.fabric, lambda: result.samples.load(),
                     lambda: result.distribution("failures.gpu"), lambda: result.trace("worst"),
                     lambda: result.setting("deadline")):
            with suppress(ResultError):
                read()


def test_python_reads_or_refuses_a_damaged_result(original):
    among = [place for place in places(original)
             if not place.startswith("distributions/") or "failures/gpu" in place]
    for mutation in damaged_copies(original, among, 10):
        try:
            with suppress(ResultError):
                read_everything("damaged.h5")
        except Exception as error:
            raise AssertionError(mutation) from error


def test_the_program_reads_or_refuses_a_damaged_result(original):
    among = [place for place in places(original) if place.startswith(READ_BY_THE_PROGRAM)
             and "@" not in place[2:]]
    for mutation in damaged_copies(original, among, 8):
        for arguments in (["summary", "damaged.h5"],
                          ["merge", "damaged.h5", "-o", "merged.h5", "--force"],
                          [*COMMANDS[original.stem], "-n", 10, "-o", "damaged.h5", "--resume"]):
            done = subprocess.run(command(*arguments), capture_output=True, timeout=60)
            refused = done.returncode in (1, 2) and done.stderr.startswith(b"error: ")
            assert done.returncode == 0 or refused, (mutation, arguments, done.stderr)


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
