"""One run across real processes, started by torchrun."""

import subprocess
import sys

import pytest
import torch
from conftest import batch_at, interrupt

import kgx
from kgx.training.batches import Batches
from kgx.training.crew import Crew

RUN = ["dataset.synthetic.families=6", "model.dim=16", "train.epochs=4", "train.batch_size=75", "device=cpu"]


def torchrun(*words):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    command = [*launcher, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "kgx", "train", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(
    "settings",
    [
        ["model=protate", "train.shared_negatives=true", "train.negatives=20", "train.backward_negatives=5"],
        ["model=complex", "train.bfloat16=false", "train.refit=true", "train.regularizer=l3", "train.penalty=0.001"],
    ],
    ids=["distance", "product"],
)
def test_two_processes_match_one_with_the_same_global_batch(settings):
    alone = kgx.train(*RUN, *settings, out="alone", quiet=True)
    interrupt(3, *RUN, *settings, "out=shared")  # so that the second process must start from the first's checkpoint
    finished = torchrun(*RUN, *settings, "out=shared")
    assert finished.returncode == 0, finished.stderr
    shared = kgx.load("shared")
    assert shared.metrics["hardware"]["processes"] == 2 and finished.stdout.count("Hits@10") == 1
    torch.testing.assert_close(shared.model.state_dict(), alone.model.state_dict(), atol=1e-3, rtol=1e-3)
    assert list(shared.history.loss) == pytest.approx(list(alone.history.loss), rel=1e-4)
    assert shared.test["mrr"] == pytest.approx(alone.test["mrr"], abs=0.005)


@pytest.mark.parametrize(("count", "size"), [(7, 2), (8, 3), (2, 5), (1, 2)])
def test_the_parts_of_a_batch_add_up_to_it(count, size):
    triples = torch.arange(count)[:, None] * torch.tensor([1, 0, 2])
    batch = batch_at(Batches(triples, 1, count, sampler="uniform", frequency_weights=True, seed=0))
    weights = torch.zeros(count)
    parts = [Crew(rank, size).part(batch)[0] for rank in range(size)]
    for part in parts:
        weights.index_add_(0, part.rows, part.weights)
        assert torch.equal(part.queries.anchors[: part.queries.tails], triples[part.rows[: part.queries.tails], 0])
        assert torch.equal(part.queries.anchors[part.queries.tails :], triples[part.rows[part.queries.tails :], 2])
    assert torch.equal(weights[batch.rows], batch.weights) and sum(part.share for part in parts) == pytest.approx(1)
