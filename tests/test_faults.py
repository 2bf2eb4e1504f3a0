"""When the disk, a file or the size of the job is at fault, the message is clear and earlier results stay whole."""

import gzip
import resource
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from conftest import TINY, interrupt, outcome

import kgx
from scripts.generated import write_rows


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def with_a_full_disk(size, *words):
    """No file may grow past `size`. Python ignores the signal, so a write fails as it does on a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = subprocess.run([sys.executable, "-m", "kgx", *words], capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr.splitlines()[-1]


def test_a_full_disk_leaves_the_last_checkpoint_and_the_last_export():
    words = *TINY, "model.dim=256"
    whole = kgx.train(*words, "out=whole")
    interrupt(2, *words, "out=run")
    checkpoint = Path("run/checkpoint.safetensors").read_bytes()
    assert "run/checkpoint.safetensors" in with_a_full_disk(
        50_000, "train", *words, "out=run", "train.checkpoint_seconds=0"
    )
    assert Path("run/checkpoint.safetensors").read_bytes() == checkpoint and not list(Path("run").glob("*.partial"))
    assert outcome(kgx.train(*words, "out=run")) == outcome(whole)

    kgx.export(whole, "vectors")
    before = files_in("vectors")
    assert (
        "vectors/entities" in with_a_full_disk(50_000, "export", "whole", "--to", "vectors")
        and files_in("vectors") == before
    )


def test_a_kill_during_a_write_leaves_the_file_as_it_was():
    interrupt(2, *TINY, "out=run")
    code = (
        "import os, kgx, safetensors.torch as st\n"
        "def die(tensors, path, metadata):\n"
        "    open(path, 'wb').write(b'half'); os._exit(9)\n"
        f"st.save_file = die; kgx.train(*{TINY}, 'out=run')"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9 and list(Path("run").glob(".*.partial"))
    assert outcome(kgx.train(*TINY, "out=run")) == outcome(kgx.train(*TINY, "out=whole")) and not list(
        Path("run").glob(".*.partial")
    )


@pytest.mark.parametrize("name", ["overrides.json", "progress.json", "run.log", "failure.txt"])
def test_a_users_own_file_is_never_replaced_by_a_runs(name, refused):
    write_rows(Path("mine", name), [["precious"]])
    assert name in refused("train", *TINY, "out=mine") and Path("mine", name).read_text() == "precious\n"


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="needs a folder that even root cannot write to")
def test_a_read_only_folder(cli, refused):
    cli("train", *TINY, "out=run")
    assert "Cannot write to /proc/run" in refused("train", *TINY, "out=/proc/run")
    assert "/proc/out" in (result := cli("export", "run", "--to", "/proc/out")).err and result.status != 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "facts.tsv.gz",
            gzip.compress(b"".join(b"a%d\tr\tb\n" % n for n in range(999)))[:-200],
            "Cannot read facts.tsv.gz",
        ),
        ("facts.parquet", b"PAR1 and no more", "Cannot read facts.parquet"),
        ("facts.xlsx", b"a,b,c\n", "Cannot read facts.xlsx"),
        ("facts.nt", b"<a> <b> <c> .\n<a> <b> .\n", "line 2"),
        ("facts.csv", "é,r,b\n".encode("latin-1"), "dataset.encoding"),
        ("facts.csv", b"x" * 30_000_000, "1,000,000 characters"),
        ("facts.csv", b"a,r,b,0.5\nb,r,c,0.5\nc,r,a,high\nc,r,d,1\n", "line 3: expected a number"),
        ("facts.csv", b"", "holds no facts"),
    ],
    ids=["gzip", "parquet", "xlsx", "n-triples", "encoding", "long line", "word", "empty"],
)
def test_a_damaged_file_is_named(refused, name, content, message):
    Path(name).write_bytes(content)
    assert message in refused("train", f"dataset={name}")


@pytest.mark.parametrize(
    ("setting", "lower"),
    [("model.dim=900000000", "model.dim"), ("train.batch_size=1024 train.negatives=1900000", "train.negatives")],
)
def test_what_cannot_fit_in_memory_is_refused_up_front(refused, monkeypatch, setting, lower):
    monkeypatch.setattr("kgx.tasks.devices.memory_of", lambda device: 16 * 10**9)
    message = refused("train", *setting.split(), "out=run")
    assert " GB" in message and lower in message and not Path("run").exists()


def test_a_failed_allocation_is_a_message(cli, monkeypatch):
    monkeypatch.setattr("kgx.training.loop.Trainer.step", lambda self: torch.empty(2**60, dtype=torch.uint8))
    failed = cli("train", *TINY)
    assert failed.status == 1 and "Out of memory. Lower model.dim" in failed.err
