"""Each way of installing with CMake, used from a folder outside the checkout."""

import glob
import os
import shutil
import sys
from pathlib import Path

import pytest
from program import BUILD, HEADLINE, MINIMAL, ROOT, call, run_json


def check_programs(prefix):
    shared = prefix / "share" / "faultline"
    assert os.access(shared / "jobscripts" / "slurm-requeue.sh", os.X_OK)
    call([prefix / "bin" / "faultline", "run", shared / "inputs" / "llama3-405b.toml", "-n", "100"])
    call([prefix / "bin" / "faultline-report", "llama3-405b.h5"])
    assert "The chance that" in Path("report.html").read_text()
    script = "import faultline as f; print(f.run('%s', trajectories=100).json['goodput']['mean'])"
    printed = call([sys.executable, "-B", "-c", script % (shared / "inputs" / "llama3-405b.toml")],
                   env=os.environ | {"PYTHONPATH": str(prefix / "lib/python3/dist-packages"),
                                     "FAULTLINE_BUILD": "absent"}).stdout
    assert float(printed) == run_json(HEADLINE, "-n", 100, "--force")["goodput"]["mean"]


def test_cmake_install_gives_programs_and_a_library_that_can_be_moved():
    call(["cmake", "--install", BUILD, "--prefix", "first"])
    prefix = Path("first").rename("moved").resolve()
    check_programs(prefix)

    shutil.copytree(ROOT / "tests" / "install" / "example", "example")
    call(["cmake", "-S", "example", "-B", "example/build", f"-DCMAKE_PREFIX_PATH={prefix}"])
    call(["cmake", "--build", "example/build"])
    lines = call(["example/build/spares", MINIMAL]).stdout.splitlines()
    assert lines[1] == f"2 {run_json(MINIMAL, '-n', 2000)['service_reliability']['mean']}"
    assert "cannot be read" in call(["example/build/spares", "absent"], status=2).stderr


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps") or "CONDA_PREFIX" in os.environ,
                    reason="a Debian package needs Debian's tools and libraries")
def test_the_debian_package_works_and_names_its_dependencies():
    call(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd()])
    [package] = glob.glob("faultline_*.deb")
    depends = call(["dpkg-deb", "--field", package, "Depends"]).stdout
    assert all(name in depends for name in ["libhdf5", "libtbb", "mpich", "python3-xarray"])
    call(["dpkg-deb", "--extract", package, "root"])
    check_programs(Path("root/usr").resolve())
