"""No command's output replaces one of its inputs, and no failed write replaces a good file."""

import errno
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from program import BUILD, MINIMAL, ROOT, assert_same_datasets, faultline, with_failing_io

from faultline import cli as report_cli
from faultline.fit import cli as fit_cli

CONFIG = {"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336,
          "num_hidden_layers": 32, "num_attention_heads": 32, "vocab_size": 128256,
          "max_position_embeddings": 8192}
WORKLOAD = """cluster.nodes = 8
failure.crash = { unit = "node", mtbf = "1 y" }
[workload]
gpu = "b200"
tokens = 1e9
global_batch = 64
parallel = { data = 64, zero = 3 }
model.config = "model"
"""
TRACE = "trace --trajectory 0"
SEARCH = "optimize s.txt -n 40 --objective goodput --vary recovery.restart=1h,2h"


@pytest.fixture(scope="module")
def made_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    texts = {"s.txt": 'include = "middle.txt"', "middle.txt": 'include = "base.txt"',
             "base.txt": MINIMAL.read_text(), "b.txt": MINIMAL.read_text(), "broken.txt": "job = ",
             "w.txt": WORKLOAD, "model/config.json": json.dumps(CONFIG),
             "other.json": json.dumps(CONFIG),
             "net.json": (ROOT / "inputs" / "fabric.toml").read_text(),
             "x.h5.resume/lock": MINIMAL.read_text(),
             "log.csv": "node,start_h,end_h\n1,0,5\n2,30,31\n1,50,100\n", "sacct.txt": "JobID"}
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for words in ["run s.txt -n 20 -o r.h5", "run s.txt -n 20 --shard 0/2 -o s0.h5",
                  "run s.txt -n 20 --shard 1/2 -o s1.h5",
                  "diagnose --generate --iterations 2 -o t"]:
        faultline(*words.split(), cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def inputs(made_once, in_scratch_folder):
    shutil.copytree(made_once, ".", dirs_exist_ok=True)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def errors_of(capsys):
    """Runs a command line that must fail and change no file. Python's commands run in-process."""
    def run(line, status=2, **options):
        before = contents()
        name, *words = line.split()
        if module := {"report": report_cli, "fit": fit_cli}.get(name):
            assert module.main(words) == status
            errors = capsys.readouterr().err
        else:
            errors = faultline(name, *words, status=status, **options).stderr
        assert contents() == before
        return errors
    return run


@pytest.mark.parametrize("line, read", [
    ("run s.txt --force -o", "s.txt"),
    ("run s.txt --resume --force -o", "base.txt"),
    ("run broken.txt -o", "broken.txt"),
    ("run w.txt --force -o", "model/config.json"),
    (f"{TRACE} r.h5 --force -o", "r.h5"),
    (f"{TRACE} s.txt --force -o", "middle.txt"),
    ("merge s0.h5 s1.h5 --force -o", "s1.h5"),
    ("fabric net.json --force -o", "net.json"),
    ("diagnose t --force -o", "t/collectives.csv"),
    ("sweep s.txt --vary recovery.restart=1h,2h --force -o", "base.txt"),
    ("compare w.txt --set-b workload.model.config=other.json --force -o", "other.json"),
    ("compare s.txt b.txt --force -o", "b.txt"),
    ("tornado w.txt --force -o", "model/config.json"),
    ("predict broken.txt --force -o", "broken.txt"),
    (f"{SEARCH} --force --winner", "base.txt"),
    ("report r.h5 -o", "r.h5"),
    ("report r.h5 --csv", "r.h5"),
    ("fit log.csv --nodes 9 --force -o", "log.csv"),
    ("fit log.csv --nodes 9 --force --sacct sacct.txt --replay", "sacct.txt"),
])
def test_an_input_is_no_output_under_any_name(line, read, errors_of):
    os.symlink(read, "soft.json")
    os.link(read, "hard.json")
    for output in [f"t/../{read}", "soft.json", "hard.json"]:
        assert f"{output}: the output is also an input, {read}; choose another with -" in errors_of(
            f"{line} {output}")


@pytest.mark.parametrize("line, link, target, message", [
    ("run s.txt --force", "s.h5", "base.txt", "also an input, base.txt"),
    (f"{SEARCH} --force -o o.h5", "o.best.toml", "s.txt", "also an input, s.txt"),
    (f"{SEARCH} -o o.h5", "o.best.toml", "o.h5", "also another output, o.h5"),
    ("diagnose --generate --force -o t", "t/transfers.csv", "collectives.csv", "another output"),
    ("report r.h5 --csv t", "t/modes.csv", "../r.h5", "also an input, r.h5"),
    ("report r.h5 --csv t", "t/modes.csv", "../report.html", "another output, report.html"),
    ("report r.h5 --csv new -o page", "page", "new", "another output, page"),
    ("fit log.csv --nodes 9 --force", "fitted.html", "log.csv", "also an input, log.csv"),
    ("fit log.csv --nodes 9 --replay r.toml", "r.toml", "fitted.priors.toml", "another output"),
])
def test_outputs_that_the_user_does_not_name_are_guarded(line, link, target, message, errors_of):
    Path(link).unlink(missing_ok=True)
    os.symlink(target, link)
    assert message in errors_of(line)


@pytest.mark.parametrize("line", [
    "run x.h5.resume/lock -o x.h5", "tornado x.h5.resume/lock -o x.h5",
    f"{SEARCH} -o o.h5 --winner o.h5.resume/best.toml"])
def test_a_working_folder_holds_no_input_and_no_other_output(line, errors_of):
    assert "working folder" in errors_of(line)


# Each with the number of files that it writes before it replaces any. A result counts twice, as it
# is opened again for its samples.
WRITERS = {
    "run s.txt -n 20 -o out": 3,
    "merge s0.h5 s1.h5 -o out": 2,
    f"{TRACE} r.h5 -o out": 1,
    "fabric net.json -o out.csv": 1,
    "diagnose t -o out": 1,
    "diagnose --generate --iterations 3 -o t": 2,
    "diagnose --calibrate --trials 1 --windows 1 -o out": 1,
}


@pytest.mark.parametrize("at_sync", [0, 1], ids=["at close", "at sync"])
@pytest.mark.parametrize("line", WRITERS)
def test_a_lost_write_replaces_nothing(line, at_sync):
    for name in ["out", "out.csv"]:
        Path(name).write_text("good")
    before = contents()
    for file in range(1, WRITERS[line] + 1):
        environment = with_failing_io(LOSE_FILE=file, LOSS_AT_SYNC=at_sync)
        errors = faultline(*line.split(), "--force", status=1, env=environment).stderr
        assert "quota exceeded" in errors
        shutil.rmtree("out.resume", ignore_errors=True)
        assert contents() == before


@pytest.mark.parametrize("at_sync", [0, 1], ids=["at close", "at sync"])
@pytest.mark.parametrize("file, kept", [(1, "o.h5"), (2, "o.best.toml")])
def test_a_lost_write_of_a_search_replaces_nothing(file, kept, at_sync):
    Path(kept).write_text("good")
    words = [*SEARCH.split(), "-o", "o.h5", "--force"]
    environment = with_failing_io(LOSE_FILE=file, LOSS_AT_SYNC=at_sync)
    assert "quota exceeded" in faultline(*words, status=1, env=environment).stderr
    assert Path(kept).read_text() == "good"
    assert "going on" in faultline(*words, "--resume").stderr
    faultline("check", "o.best.toml")


def test_one_failed_write_is_not_hidden_by_those_after_it():
    """A result's axes are among its first writes, and HDF5 would put them off until a close."""
    words = ["merge", "s0.h5", "s1.h5", "-o", "out"]
    for write in range(10, 40):
        failed = faultline(*words, status=1, env=with_failing_io(FAIL_WRITE=write))
        assert "No space left" in failed.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_what_nfs_reports_as_failed_is_found_in_place(force):
    before = set(os.listdir())
    faultline("run", "s.txt", "-n", 20, "-o", "out", *force, env=with_failing_io(LIKE_NFS=1))
    assert set(os.listdir()) - before == {"out"}
    assert_same_datasets("r.h5", "out")


def test_a_lost_write_to_standard_output_is_an_error():
    errors = faultline("summary", "r.h5", status=1, env=with_failing_io(LOSE_STDOUT=1)).stderr
    assert "standard output" in errors


def test_the_fit_reports_a_full_standard_output():
    words = [BUILD / "bin" / "faultline-fit", "log.csv", "--nodes=9", "--no-page"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "error: standard output: No space" in done.stderr


@pytest.mark.parametrize("line, last", [("report r.h5 --csv t", "t/curves.csv"),
                                        ("fit log.csv --nodes 9 --force", "fitted.html")])
def test_python_replaces_no_file_until_all_are_on_disk(line, last, errors_of, monkeypatch):
    for name in ["report.html", "t/summary.csv", "fitted.toml", last]:
        Path(name).write_text("good")
    left = 5 if line.startswith("report") else 3

    def sync(_):
        nonlocal left
        left -= 1
        if left == 0:
            raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(report_cli.report, "html", lambda _: "a page")  # which takes seconds
    assert f"{last}: Disk quota exceeded" in errors_of(line, status=1)


def test_a_config_that_the_scenarios_own_would_hide_is_not_varied(errors_of):
    assert "cannot be varied" in errors_of("sweep w.txt --vary workload.model.config=other.json")
