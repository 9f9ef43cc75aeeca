"""A real Slurm for tests, whose nodes are all on this machine.

    with PrivateSlurm(nodes=8, settings=["SchedulerType=sched/builtin"], accounting=True) as slurm:
        slurm.sbatch("--nodes=2", "--wrap=sleep 1").wait()
        slurm.sacct("JobID", "State", "Elapsed")

The daemons run in network, process and mount namespaces of their own, where there is only loopback.
The first process there is a shell that reads from a pipe. When the pipe closes, even because this
process was killed, the shell exits and the kernel ends all the others. Every configuration file,
key and socket is in a temporary folder. Root is not needed where user namespaces are allowed.

The programs come from build/slurm, where ./bootstrap test unpacks them, or else from PATH.
"""

import getpass
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from program import FAULTLINE, ROOT, descendants

UNPACKED = ROOT / "build" / "slurm" / "usr"
SEARCH_PATH = f"{UNPACKED}/bin:{UNPACKED}/sbin:{os.environ['PATH']}:/usr/sbin:/sbin"
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "OUT_OF_MEMORY"}
CONTROLLER_PORT, ACCOUNTING_PORT, DATABASE_PORT, FIRST_NODE_PORT = 6817, 6819, 3306, 20001


def program(name):
    # Debian adds the suffix, and makes the plain name only when it installs the package.
    found = shutil.which(name, path=SEARCH_PATH) or shutil.which(f"{name}-wlm", path=SEARCH_PATH)
    return found or pytest.skip(f"a private Slurm needs {name}; ./bootstrap test gets it with apt")


class PrivateSlurm:
    """A cluster of the nodes n1, n2, ..., each of which claims to have `cpus` cores.

    `settings` are lines of slurm.conf. A line replaces the default for its key, so partitions
    replace the default partition. `accounting` starts slurmdbd and MariaDB, which sacct needs.
    Where the cluster cannot start for lack of a program or of namespaces, the test is skipped.
    """

    def __init__(self, nodes=4, cpus=4, settings=(), accounting=False):
        self.nodes, self.cpus, self.settings, self.accounting = nodes, cpus, settings, accounting

    def __enter__(self):
        self.shell = None
        # The path must be short, as it holds sockets.
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-", dir="/tmp"))
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.shell:
            self.shell.communicate()
        shutil.rmtree(self.folder)

    def run(self, name, *arguments, **variables):
        """Runs a client such as squeue or scontrol, and returns its output."""
        done = subprocess.run([*self.enter, program(name), *map(str, arguments)], text=True,
                              env=self.environment | variables, capture_output=True, timeout=60)
        assert done.returncode == 0, done.stdout + done.stderr + self.logs()
        return done.stdout

    def sbatch(self, *arguments, **variables):
        """Submits a job from the working folder, with `variables` in its environment."""
        return Job(self, self.run("sbatch", "--parsable", *arguments, **variables).strip())

    def sacct(self, *fields, jobs=()):
        """A dictionary for each start of each job. Records arrive a moment after the event."""
        selection = ["--jobs", ",".join(job.id for job in jobs)] if jobs else []
        text = self.run("sacct", "--allusers", "--allocations", "--duplicates", "--parsable2",
                        "--noheader", "--starttime=now-1days", "--format", ",".join(fields),
                        *selection)
        return [dict(zip(fields, line.split("|"))) for line in text.splitlines()]

    def wait_until(self, condition, seconds=60, context=str):
        """Returns what `condition` gives, once that is true."""
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert list(self.folder.glob("*.ended")) == [], self.logs()
            assert time.monotonic() < deadline, self.logs() + context()
            time.sleep(0.1)
        return found

    def logs(self):
        """The end of the controller's log, and of the logs of daemons that have ended."""
        logs = {self.folder / "slurmctld.log",
                *(path.with_suffix(".log") for path in self.folder.glob("*.ended"))}
        return "".join(f"--- {log.name}\n{log.read_text()[-1500:]}" for log in logs if log.exists())

    def _start(self):
        libraries = [str(folder) for folder in UNPACKED.glob("lib/*-linux-*")]
        self.plugins = [f"{folder}/slurm-wlm" for folder in libraries]
        # Inside a real allocation, inherited variables would describe that job to this cluster.
        self.environment = {name: value for name, value in os.environ.items()
                            if not re.match("SLURM|SBATCH|SRUN|SQUEUE|SACCT|SINFO|PMI", name)} | {
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "PATH": f"{FAULTLINE.parent}:{SEARCH_PATH}",
            "OMPI_MCA_btl_tcp_if_include": "lo",  # Open MPI ignores loopback by default
            "LD_LIBRARY_PATH": ":".join([*libraries, *self.plugins,
                                         *filter(None, [os.environ.get("LD_LIBRARY_PATH")])])}
        self._make_namespaces()
        self._write_configuration()
        self._start_munge()
        if self.accounting:
            self._start_accounting()
        # The daemons tell which they are by their names, so they cannot run with Debian's suffix.
        for name in ["slurmctld", "slurmd", "slurmstepd"]:
            (self.folder / name).symlink_to(program(name))
        self._spawn("slurmctld", f"{self.folder}/slurmctld", "-D")
        self._wait_for_port(CONTROLLER_PORT)
        for node in range(1, self.nodes + 1):
            self._spawn(f"n{node}", f"{self.folder}/slurmd", "-D", "-N", f"n{node}",
                        "-d", f"{self.folder}/slurmstepd")
        self.wait_until(lambda: set(self.run("sinfo", "-h", "-o", "%t").split()) == {"idle"})

    def _make_namespaces(self):
        as_root = os.geteuid() == 0
        self.shell = subprocess.Popen(
            [program("unshare"), *([] if as_root else ["--map-current-user", "--keep-caps"]),
             "--net", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc", "bash"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            env=self.environment, cwd=self.folder, start_new_session=True)
        # Slurm resolves names only if there is an address other than 127.0.0.1. A private /dev/shm
        # takes with it what killed ranks leave there.
        ip = shlex.quote(program("ip"))
        with suppress(BrokenPipeError):
            self._tell(f"{ip} link set lo up && {ip} address add 127.0.1.1/8 dev lo && hostname "
                       "localhost && mount -t tmpfs tmpfs /dev/shm && echo ready || exit")
        if (answer := self.shell.stdout.readline().strip()) != "ready":
            pytest.skip(f"a private Slurm needs namespaces: {answer}")
        self.enter = [program("nsenter"), f"--target={self.shell.pid}", "--net", "--uts",
                      *([] if as_root else ["--user", "--preserve-credentials"])]

    def _write_configuration(self):
        shared = [f"AuthInfo=socket={self.folder}/munge.socket", f"SlurmUser={getpass.getuser()}"]
        if self.plugins:
            # apt unpacks only what the system lacks.
            installed = map(str, Path("/usr/lib").glob("*/slurm-wlm"))
            folders = filter(os.path.isdir, [*self.plugins, *installed])
            shared.append("PluginDir=" + ":".join(folders))
        last_port = FIRST_NODE_PORT + self.nodes - 1
        defaults = [
            *shared, "ClusterName=test", "SlurmctldHost=localhost", "MailProg=/bin/true",
            f"SlurmdUser={getpass.getuser()}", f"SlurmctldPort={CONTROLLER_PORT}",
            f"StateSaveLocation={self.folder}/state", f"SlurmdSpoolDir={self.folder}/%n",
            f"TmpFS={self.folder}/%n",  # or the PMIx servers of the nodes would share a folder
            f"SlurmctldPidFile={self.folder}/slurmctld.pid", f"SlurmdPidFile={self.folder}/%n.pid",
            # The nodes are larger than the machine, and no cgroup or binding holds them to it.
            "SlurmdParameters=config_overrides", "ProctrackType=proctrack/linuxproc",
            "TaskPlugin=task/none", "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU",
            "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
            f"NodeName=n[1-{self.nodes}] NodeHostname=localhost CPUs={self.cpus} "
            f"Port=[{FIRST_NODE_PORT}-{last_port}]",
            "PartitionName=all Nodes=ALL Default=YES"]
        if self.accounting:
            defaults += ["AccountingStorageType=accounting_storage/slurmdbd",
                         f"AccountingStoragePass={self.folder}/munge.socket"]
            database = self.folder / "slurmdbd.conf"
            database.touch(0o600)
            database.write_text("\n".join([
                *shared, "DbdHost=localhost", f"PidFile={self.folder}/slurmdbd.pid",
                "StorageType=accounting_storage/mysql", "StorageHost=127.0.0.1", ""]))
        replaced = {line.partition("=")[0] for line in self.settings}
        kept = [line for line in defaults if line.partition("=")[0] not in replaced]
        (self.folder / "slurm.conf").write_text("\n".join([*kept, *self.settings, ""]))

    def _start_munge(self):
        key = self.folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        # --force, as munged wants all users to reach its socket, and here no other user may.
        self._spawn("munged", program("munged"), "--foreground", "--force", f"--key-file={key}",
                    *(f"--{option}={self.folder}/munge.{suffix}" for option, suffix in
                      [("socket", "socket"), ("pid-file", "pid"), ("seed-file", "seed")]))
        self.wait_until((self.folder / "munge.socket").exists)

    def _start_accounting(self):
        data = self.folder / "database"
        data.mkdir()
        self._spawn("mariadbd", program("mariadbd"), "--no-defaults", f"--datadir={data}",
                    f"--user={getpass.getuser()}", f"--socket={self.folder}/database.socket",
                    "--skip-grant-tables", "--bind-address=127.0.0.1", "--innodb-log-file-size=8M",
                    "--innodb-flush-method=nosync", "--innodb-file-per-table=0")
        self._wait_for_port(DATABASE_PORT)
        self._spawn("slurmdbd", program("slurmdbd"), "-D")
        self._wait_for_port(ACCOUNTING_PORT)

    def _tell(self, line):
        print(line, file=self.shell.stdin, flush=True)

    def _spawn(self, name, *words):
        self._tell(f"({shlex.join(words)}; touch {name}.ended) </dev/null &>{name}.log &")

    def _wait_for_port(self, port):
        sockets = Path(f"/proc/{self.shell.pid}/net/tcp")
        self.wait_until(lambda: f":{port:04X} 00000000:0000 0A" in sockets.read_text())


class Job:
    """A submitted job or array. Its log is in the folder that it was submitted from."""

    def __init__(self, slurm, number):
        self.slurm, self.id, self.folder = slurm, number, Path.cwd()

    @property
    def log(self):
        return "".join(path.read_text() for path in
                       sorted(self.folder.glob(f"slurm-{self.id}[._]*")))

    def fields(self):
        """What scontrol shows, as a dictionary for each task of an array."""
        tasks = re.split(r"(?m)^(?=JobId=)", self.slurm.run("scontrol", "show", "job", self.id))
        return [dict(re.findall(r"(\S+?)=(\S*)", task)) for task in tasks if task]

    def wait_until(self, condition, **options):
        return self.slurm.wait_until(condition, context=lambda: self.log, **options)

    def wait(self, **options):
        """Waits for the end, and returns the worst exit status. A signal counts as in a shell."""
        def ended():
            tasks = self.fields()
            return all(task["JobState"] in ENDED for task in tasks) and tasks

        codes = [map(int, task["ExitCode"].split(":"))
                 for task in self.wait_until(ended, **options)]
        return max(128 + signal if signal else status for status, signal in codes)

    def wait_for_requeue(self, restarts=1):
        """Slurm then holds the job for two minutes, unless `start_now` is called."""
        self.wait_until(lambda: {"JobState": "PENDING", "Restarts": str(restarts)}.items()
                        <= self.fields()[0].items())

    def start_now(self):
        # A step daemon of the last start would remove its successor's socket as it ends.
        def is_step_daemon(pid):
            with suppress(OSError, UnicodeError):
                return f"slurmstepd: [{self.id}." in Path(f"/proc/{pid}/cmdline").read_text()

        self.wait_until(lambda: not any(map(is_step_daemon, descendants(self.slurm.shell.pid))))
        self.update("StartTime=now")

    def update(self, *settings):
        self.slurm.run("scontrol", "update", f"JobId={self.id}", *settings)

    def cancel(self, *options):
        self.slurm.run("scancel", *options, self.id)
