"""The engine as a guest in Python's process: threads, signals, forks and shared libraries."""

import os
import pty
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent
from threading import Barrier, Timer

import pytest
from program import MINIMAL, ROOT, assert_same_datasets, call, in_background
from program import faultline as program

import faultline

ENDLESS = 10**10
NO_SAMPLES = {"run.samples": False}
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "analysis")}


def script(text):
    return [sys.executable, "-B", "-c", f"import faultline\nM = {str(MINIMAL)!r}\n{dedent(text)}"]


def ctrl_c(*_):
    os.kill(os.getpid(), signal.SIGINT)


@pytest.fixture
def interruptible():
    """A test that was started in the background inherits an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("work", [
    lambda: faultline.run(MINIMAL, trajectories=ENDLESS, set=NO_SAMPLES),
    lambda: faultline.sweep(MINIMAL, {"repair.crews": [1, 2]}, trajectories=ENDLESS // 10),
    lambda: faultline.diagnose(calibrate=True, trials=100_000),
], ids=["run", "sweep", "calibration"])
def test_ctrl_c_stops_the_engine_which_then_works_again(work, interruptible):
    before = faultline.run(MINIMAL, trajectories=20).json
    Timer(0.3, ctrl_c).start()  # which could not run if the engine held Python's lock
    with pytest.raises(KeyboardInterrupt):
        work()
    assert faultline.run(MINIMAL, trajectories=20).json == before and os.listdir() == []


def test_ctrl_c_keeps_the_work_of_a_run_with_an_output(interruptible):
    with pytest.raises(KeyboardInterrupt):
        faultline.run(MINIMAL, trajectories=ENDLESS, set=NO_SAMPLES, output="r.h5", threads=1,
                      progress=lambda done, total: done and ctrl_c())
    stopped = faultline.open("r.h5").json
    assert not stopped["complete"] and stopped["trajectories"] > 0
    more = ["run", MINIMAL, "-n", stopped["trajectories"] + 10, "--set=run.samples=false"]
    program(*more, "-o", "r.h5", "--resume")
    program(*more, "-o", "whole.h5")
    assert_same_datasets("r.h5", "whole.h5")


def test_ctrl_c_does_not_wait_for_a_step_that_cannot_be_cut_short(interruptible):
    os.mkfifo("slow.toml")
    Timer(0.2, ctrl_c).start()
    with open(os.open("slow.toml", os.O_RDWR), "w") as pipe:  # which the engine waits to read
        with pytest.raises(KeyboardInterrupt):
            faultline.run("slow.toml")
        assert faultline.run(MINIMAL, trajectories=5).json["complete"]
        pipe.write("not TOML")


def test_runs_in_two_threads_are_under_way_at_once():
    both = Barrier(2, timeout=60)

    def meet(done, _total):
        if done:
            both.wait()
            raise EOFError  # which ends the run

    def endless(_):
        with pytest.raises(EOFError):
            faultline.run(MINIMAL, trajectories=ENDLESS, set=NO_SAMPLES, threads=1, progress=meet)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(endless, range(2)))


def test_threads_get_the_answers_that_they_would_alone():
    def work(seed):
        run = faultline.run(MINIMAL, trajectories=200, seed=seed)
        grid = faultline.sweep(MINIMAL, {"repair.crews": [1, 2]}, trajectories=20, seed=seed)
        return run.json, run.samples.goodput.values.tolist(), grid["goodput"].values.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == list(map(work, range(4)))


def test_the_process_is_as_it_was_and_a_fork_of_it_can_run():
    call(script("""
        import ctypes, locale, multiprocessing, os, re, h5py

        def settings():
            status = open("/proc/self/status").read()
            # glibc takes the signals 32 and 33 for itself when the first thread starts.
            masks = [int(mask, 16) & ~(3 << 31) for mask in
                     re.findall(r"Sig(?:Blk|Ign|Cgt):\\s*(\\w+)", status)]
            handler, data = ctypes.c_void_p(), ctypes.c_void_p()
            hdf5 = ctypes.CDLL(h5py.defs.__file__)
            hdf5.H5Eget_auto2(ctypes.c_int64(0), ctypes.byref(handler), ctypes.byref(data))
            return masks, handler.value, locale.setlocale(locale.LC_ALL), os.getcwd()

        def goodput(seed):
            return faultline.run(M, trajectories=50, seed=seed).samples.goodput.values.tolist()

        h5py._errors.unsilence_errors()
        before = settings()
        expected = [goodput(1), goodput(2)]
        faultline.tornado(M, trajectories=5, key="recovery.restart")
        assert settings() == before and before[1]
        assert "libmpi" not in open("/proc/self/maps").read()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(goodput, [1, 2]).get(timeout=60) == expected
        """), env=ENVIRONMENT | {"PMI_RANK": "1", "PMI_SIZE": "2"})


def test_python_may_exit_while_a_daemon_thread_runs():
    done = call(script(f"""
        import threading
        sampling = threading.Event()
        threading.Thread(daemon=True, target=lambda: faultline.run(
            M, trajectories={ENDLESS}, set={NO_SAMPLES},
            progress=lambda *_: sampling.set())).start()
        sampling.wait()
        """), env=ENVIRONMENT)
    assert done.stderr == ""


def test_a_terminal_shows_a_bar_that_is_erased():
    ours, theirs = pty.openpty()
    words = script(f"""
        import os
        os.dup2({theirs}, 2)
        faultline.run(M, trajectories={ENDLESS}, set={NO_SAMPLES}, threads=1, max_wall_time="1 s")
        """)
    with in_background(words, env=ENVIRONMENT, pass_fds=[theirs]) as process:
        assert process.wait(60) == 0
    shown = os.read(ours, 1 << 16).decode()
    bar, warning = shown.split(" " * 40 + "\r")
    assert " of 10,000,000,000" in bar and "\n" not in bar and "--resume" in warning


def test_a_function_is_told_of_the_end():
    counts = []
    faultline.run(MINIMAL, trajectories=30, progress=lambda *count: counts.append(count))
    assert counts[-1] == (30, 30)


def test_results_are_read_without_the_engine_and_a_run_says_what_to_do():
    program("run", MINIMAL, "-n", 10)
    done = call(script("""
        print(faultline.open("minimal.h5")._repr_html_())
        faultline.run(M)
        """), status=1, env=ENVIRONMENT | {"FAULTLINE_BUILD": str(Path.cwd())})
    assert "goodput" in done.stdout
    assert "EngineNotFound" in done.stderr and "./bootstrap build" in done.stderr
