"""Each way of installing with pip, into a fresh environment that is used without the checkout."""

import glob
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from program import BUILD, HEADLINE, MINIMAL, ROOT, call, faultline, run_json

OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
LOG = "node,start_hours,end_hours\n" + "".join(f"n{at},{90 * at},{90 * at + 4}\n"
                                               for at in range(10))


@pytest.fixture(autouse=True)
def fresh_environment(monkeypatch):
    for name in ["PYTHONPATH", "FAULTLINE_BUILD", "FAULTLINE_PROGRAM"]:
        monkeypatch.delenv(name, raising=False)


def install(way, folder, cmake_options=""):
    """Installs a folder of a copy of the repository, which is then removed."""
    shutil.copytree(ROOT, "clone", symlinks=True, ignore=lambda where, names: [
        name for name in names if name.startswith((".git", "build", "__pycache__", "_faultline"))
        or name.endswith((".h5", ".egg-info"))])
    building = os.environ | {
        "FAULTLINE_BUILD": str(BUILD.resolve()),
        "CMAKE_CXX_COMPILER_LAUNCHER": str(ROOT / "tests/install/reuse_objects.sh"),
        "CMAKE_ARGS": f"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON {cmake_options}"}
    if way == "wheel":
        # From an sdist, which shows that it is whole.
        call([sys.executable, "-c", "import setuptools.build_meta as b; b.build_sdist('.')"],
             cwd=Path("clone", folder))
        call([sys.executable, "-m", "pip", "wheel", *OFFLINE, "--no-cache-dir",
              *glob.glob(f"clone/{folder}/faultline-*.tar.gz")], env=building)
        [source] = glob.glob("faultline-*.whl")
    else:
        for words in [["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@test",
                                               "commit", "-m", "test"]]:
            call(["git", "-C", "clone", *words])
        source = f"git+{Path('clone').resolve().as_uri()}"
        source += f"#subdirectory={folder}" if folder else ""
    call([sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv"])
    call(["venv/bin/python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", source],
         env=building)
    shutil.rmtree("clone")
    assert glob.glob("venv/lib/**/faultline/py.typed", recursive=True)
    [metadata] = glob.glob("venv/lib/**/faultline-*.dist-info/METADATA", recursive=True)
    assert "Requires-Dist: xarray" in Path(metadata).read_text()


@pytest.mark.parametrize("way, mpi", [("wheel", "REQUIRED"), ("git", "OFF")])
def test_pip_installs_the_engine_and_the_commands(way, mpi):
    install(way, "", f"-DFAULTLINE_MPI={mpi}")
    expected = run_json(HEADLINE, "-n", 200, "-o", "expected.h5")
    headline = "venv/share/faultline/inputs/llama3-405b.toml"
    run = ["venv/bin/faultline", "run", headline, "-n", "200", "--json"]
    assert json.loads(call(run).stdout) == expected
    script = f"import faultline, json; r = faultline.run('{headline}', trajectories=200); " \
             "r.save('saved.h5'); print(json.dumps(r.json))"
    assert json.loads(call(["venv/bin/python", "-c", script]).stdout) == expected
    call(["venv/bin/faultline-report", "saved.h5"])
    assert expected["title"] in Path("report.html").read_text()
    # The backtest needs the engine, although the environment's bin/ is not on PATH.
    Path("log.csv").write_text(LOG)
    fitted = call(["venv/bin/faultline-fit", "log.csv", "--nodes", "20", "--no-page", "--json",
                   "--backtest", "--draws", "20"])
    assert json.loads(fitted.stdout)["backtest"]

    assert ("libmpi" in call(["ldd", "venv/bin/faultline"]).stdout) == (mpi != "OFF")
    if mpi == "OFF":
        launched = call(run, status=2, env=os.environ | {"PMI_RANK": "0", "PMI_SIZE": "2"})
        assert "built without MPI" in launched.stderr


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip_installs_the_reader_alone(way):
    install(way, "analysis")
    faultline("run", MINIMAL, "-n", 100, "--set", "title=Read alone")
    call(["venv/bin/faultline-report", "minimal.h5"])
    assert "Read alone" in Path("report.html").read_text()
    refused = call(["venv/bin/python", "-c", "import faultline; faultline.run({})"], status=1)
    assert "EngineNotFound" in refused.stderr and "./bootstrap build" in refused.stderr
