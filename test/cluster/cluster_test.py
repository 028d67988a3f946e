"""Shares a sweep of CPU kernels among the tasks of a real launcher.

Usage: cluster_test.py slurm|mpirun GEMMPROF

The Slurm cluster is this test's own: one node, on loopback, in a temporary folder.
"""

import contextlib
import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SKIPPED = 77
PATIENCE_SECONDS = 90
SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "slurm_sweep.sh"
SIZES = list(range(8, 104, 8))
FLAGS = ["--m=8:96:8", "--n=8", "--k=8", "--A=f32", "--search=one", "--profiling-iterations=2"]

SLURM_CONF = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=4
PartitionName=all Nodes=node Default=YES State=UP
"""


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            skip(f"{program} is not installed")


def loopback_address():
    """Slurm's daemons listen either everywhere or on the address of the host's name."""
    with contextlib.suppress(socket.gaierror):
        address = socket.gethostbyname(socket.gethostname())
        if address.startswith("127."):
            return address
    return skip("this host's name is not a loopback address")


def run(*command):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )
    assert done.returncode == 0, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not get there in time"
        time.sleep(0.1)


def rows_of(path):
    return json.loads(Path(path).read_text())["results"]


def check_shards(gemmprof, pattern, count):
    """Each file is one shard, each has work, and together they have every problem once."""
    files = sorted(Path().glob(pattern))
    shards = [json.loads(file.read_text())["settings"]["shard"] for file in files]
    assert sorted((s["index"], s["count"]) for s in shards) == [(i, count) for i in range(count)]
    assert all(rows_of(file) for file in files)
    rows = [row for file in files for row in rows_of(file)]
    assert sorted(row["problem"]["m"] for row in rows) == SIZES
    assert {row["disposition"] for row in rows} == {"passed"}
    run(gemmprof, "report", *files, "--output=merged.json")
    assert [row["problem"]["m"] for row in rows_of("merged.json")] == SIZES


@contextlib.contextmanager
def daemon(*command):
    with open(f"{command[0]}.log", "w") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


@contextlib.contextmanager
def slurm_cluster():
    folder = Path.cwd()
    controller_port, node_port = free_ports()
    Path("slurm.conf").write_text(
        SLURM_CONF.format(
            host=socket.gethostname().split(".")[0],
            address=loopback_address(),
            user=pwd.getpwuid(os.getuid()).pw_name,
            folder=folder,
            controller_port=controller_port,
            node_port=node_port,
        )
    )
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    Path("state").mkdir()
    Path("spool").mkdir()
    Path("munge.key").touch(0o600)
    Path("munge.key").write_bytes(os.urandom(128))
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munge_flags = [f"--{flag}={folder}/munge.{name}" for flag, name in files.items()]
    with daemon("munged", "--foreground", "--force", *munge_flags):
        wait_until(Path("munge.socket").exists)
        with daemon("slurmctld", "-D"), daemon("slurmd", "-D", "-N", "node"):
            wait_until(lambda: run("sinfo", "--noheader", "--format=%t").strip() == "idle")
            yield


def submit_array(elements, folder):
    run("sbatch", f"--array={elements}", SCRIPT, folder, *FLAGS)
    wait_until(lambda: not run("squeue", "--noheader"))


def test_slurm(gemmprof):
    require("munged", "slurmctld", "slurmd", "sbatch")
    os.environ["GEMMPROF"] = gemmprof
    with slurm_cluster():
        submit_array("1-5:2", "a night")
        check_shards(gemmprof, "a night/*.json", 3)

        # One shard loses its last two problems; a second submission runs those and no others.
        before = [rows_of(f"a night/shard-{i}.json") for i in range(3)]
        journal = Path("a night/shard-1.jsonl")
        journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:-2]))
        Path("a night/shard-1.json").unlink()
        submit_array("1-5:2", "a night")
        check_shards(gemmprof, "a night/*.json", 3)
        after = [rows_of(f"a night/shard-{i}.json") for i in range(3)]
        assert (after[0], after[1][:-2], after[2]) == (before[0], before[1][:-2], before[2])

        # The batch script itself is none of the job's tasks; those that srun starts are.
        command = f"'{gemmprof}' {' '.join(FLAGS)} --shard=auto --output=task-{{shard}}.json"
        run("sbatch", "--ntasks=2", f"--wrap={command}; echo $? >alone; srun {command}")
        wait_until(lambda: not run("squeue", "--noheader"))
        assert Path("alone").read_text() == "2\n"
        check_shards(gemmprof, "task-*.json", 2)


def test_mpirun(gemmprof):
    require("mpirun.openmpi")
    launch = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    launch += ["--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo", "-n", "3"]
    command = [*launch, gemmprof, *FLAGS, "--shard=auto"]
    run(*command, "--journal=rank-{shard}.jsonl", "--output=rank-{shard}.json")
    check_shards(gemmprof, "rank-*.json", 3)
    run(*command, "--output=same.json")
    check_shards(gemmprof, "same*.json", 3)


def main(launcher, gemmprof):
    # The test may itself be running in a job, and must not speak to that cluster.
    for name in list(os.environ):
        if name.startswith(("SLURM", "SBATCH_", "SRUN_", "SQUEUE_", "SINFO_", "OMPI_", "PMI")):
            del os.environ[name]
    os.environ["PATH"] += ":/usr/sbin"
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    gemmprof = str(Path(gemmprof).resolve())
    with tempfile.TemporaryDirectory(prefix="gemmprof-") as folder:
        os.chdir(folder)
        try:
            {"slurm": test_slurm, "mpirun": test_mpirun}[launcher](gemmprof)
        except Exception:
            for log in [*Path().glob("*.log"), *Path().glob("*.out")]:
                print(f"--- {log}\n{log.read_text()[-3000:]}")
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
