"""Sweeps on a real two-node Ray cluster and a real one-node Slurm.

Both open ports and look for other hosts, so they run only where loopback is the one network, as in `make test-slow`.
"""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from conftest import TINY, wait_for

import kgx

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        [name for name, state in psutil.net_if_stats().items() if state.isup] != ["lo"],
        reason="needs scripts/offline.sh",
    ),
]

GRID = [*TINY, "train.epochs=2000", "train.patience=null", "train.checkpoint_seconds=0.1", "threads=1", "seed=0,1,2"]


def checkpoints():
    return len(list(Path("grid").glob("*/checkpoint.safetensors")))


def logs():
    return "".join(log.read_text() for log in Path("grid").glob("*/run.log"))


def trainers():
    """The processes that have a trial's log open."""
    here = str(Path("grid").absolute())
    found = psutil.process_iter(["open_files"])
    return [
        p
        for p in found
        if any(f.path.startswith(here) and f.path.endswith("run.log") for f in p.info["open_files"] or ())
    ]


@pytest.fixture(scope="module")
def local_table(tmp_path_factory):
    return (kgx.sweep(*GRID, out=tmp_path_factory.mktemp("local"), quiet=True).path / "results.csv").read_text()


@pytest.fixture
def ray_cluster(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    cluster = pytest.importorskip("ray.cluster_utils").Cluster()
    node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
    try:
        cluster.add_node(include_dashboard=False, **node)
        yield cluster, cluster.add_node(**node)
    finally:
        cluster.shutdown()


def test_ray_finishes_a_sweep_when_a_node_is_killed(spawn, ray_cluster, local_table):
    cluster, second = ray_cluster
    process = spawn("sweep", *GRID, "launcher=ray", f"launcher.address={cluster.address}", "out=grid")
    wait_for(lambda: checkpoints() == 2)  # a trial on each node
    raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
    for member in [raylet, *raylet.children(recursive=True)]:
        member.kill()
    errors = process.communicate(timeout=240)[1]
    assert process.returncode == 0, errors
    assert Path("grid/results.csv").read_text() == local_table and logs().count("Continuing from step") == 1


def test_ray_reports_a_killed_trial_and_stops_at_ctrl_c(spawn, ray_cluster):
    words = [
        *GRID,
        "train.epochs=100000",
        "launcher=ray",
        f"launcher.address={ray_cluster[0].address}",
        "launcher.retries=0",
    ]
    process = spawn("sweep", *words, "out=grid")
    wait_for(lambda: checkpoints() == 2)
    trainers()[0].kill()
    assert "WorkerCrashedError" in wait_for(lambda: list(Path("grid").glob("*/failure.txt")))[0].read_text()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
    wait_for(lambda: not trainers(), seconds=30)


@pytest.fixture
def slurm(monkeypatch):
    if not all(map(shutil.which, ("slurmctld", "slurmd", "munged"))) or os.geteuid() != 0:
        pytest.skip("needs Slurm's and MUNGE's daemons, and root")
    with tempfile.TemporaryDirectory() as name:
        root, host = Path(name), socket.gethostname().partition(".")[0]
        root.chmod(0o755)
        (root / "key").write_bytes(os.urandom(64))
        settings = f"""
            ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            SlurmUser={getpass.getuser()}
            AuthInfo=socket={root}/munge
            StateSaveLocation={root}/state
            SlurmdSpoolDir={root}/spool
            SlurmctldPidFile={root}/slurmctld.pid
            SlurmdPidFile={root}/slurmd.pid
            ProctrackType=proctrack/linuxproc
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            NodeName={host} NodeAddr=127.0.0.1 CPUs=2
            PartitionName=main Nodes=ALL Default=YES State=UP
        """
        (root / "slurm.conf").write_text("".join(line.strip() + "\n" for line in settings.splitlines()))
        (root / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 needs systemd; nothing here uses either
        monkeypatch.setenv("SLURM_CONF", str(root / "slurm.conf"))
        paths = [f"--{kind}={root}/{file}" for kind, file in MUNGE_FILES.items()]
        daemons = [subprocess.Popen(["munged", "--foreground", "--force", *paths])]
        try:
            wait_for((root / "munge").exists, seconds=20)
            daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
            wait_for(
                lambda: "idle\n" in subprocess.run(["sinfo", "-h", "-o%t"], capture_output=True, text=True).stdout, 60
            )
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


MUNGE_FILES = {"socket": "munge", "key-file": "key", "pid-file": "munged.pid", "seed-file": "seed"}


def test_slurm_reports_a_killed_job_and_the_same_command_completes_it(spawn, slurm, local_table):
    words = ["sweep", *GRID, "launcher=slurm", "launcher.cpus=1", "out=grid"]
    process = spawn(*words)
    wait_for(lambda: checkpoints() == 2)
    trainers()[0].kill()
    errors = process.communicate(timeout=240)[1]
    assert process.returncode == 1 and "1 of 3 trials failed" in errors and "Slurm job" in errors, errors
    assert spawn(*words).wait(240) == 0
    assert Path("grid/results.csv").read_text() == local_table and logs().count("Continuing from step") == 1


def test_slurm_jobs_are_cancelled_at_ctrl_c_and_a_refusal_is_a_message(spawn, slurm):
    words = ["sweep", *GRID, "train.epochs=100000", "launcher=slurm", "launcher.cpus=1", "out=grid"]
    refused = spawn(*words, "launcher.partition=nowhere")
    assert "Slurm refused" in refused.communicate()[1] and refused.returncode == 2
    process = spawn(*words)
    wait_for(checkpoints)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    wait_for(lambda: not trainers() and not subprocess.check_output(["squeue", "-h"]), seconds=60)
