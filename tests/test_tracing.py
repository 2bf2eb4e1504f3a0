"""What a GPU needs of a training step, checked without one: static shapes, no value read by the host, one graph."""

import copy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from conftest import make_task, models_for, random_graph
from torch.fx.experimental.proxy_tensor import make_fx

import kgx
from kgx.data.examples import write_examples
from kgx.kernels import paths, reference
from kgx.kernels.comparisons import L1
from kgx.kernels.gradient import Candidates

SMALL = {"train__negatives": 8, "train__batch_size": 32, "train__optimizer": "sgd", "train__lr": 0.01}
STEPS = {name: {"model": name} for name in models_for("link_prediction")} | {
    "shared": {"model": "mtranse", "train__shared_negatives": True, "train__backward_negatives": 3},
    "adam": {"model": "rotate", "train__optimizer": "adam", "train__relation_prediction": 0.5},
    **{f"uncertain {name}": {"model": name, "task": "confidence"} for name in ("ukge", "ubetae", "transe", "stacked")},
}


def trainer_of(settings):
    graph = random_graph(0)
    if "task" in settings:
        graph.values.update({split: torch.linspace(0, 1, len(rows)).numpy() for split, rows in graph.splits.items()})
    return make_task(graph, **SMALL | settings).trainer()


def traced(trainer, rows, tails):
    """The step as a graph. Its inputs are fake tensors, which have no values for the host to ask for."""
    trainer.descend(rows, tails, 0.0)  # fills what is cached at the first step
    graph = make_fx(
        lambda rows, lr: trainer.descend(rows, tails, lr), tracing_mode="fake", _allow_non_fake_inputs=True
    )(rows, torch.tensor(0.01))
    for node in graph.graph.nodes:
        value = node.meta.get("val")
        assert not isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool), f"{node} reads a value"
        assert not isinstance(value, torch.Tensor) or all(isinstance(size, int) for size in value.shape), node
        if "generator" in node.kwargs:  # torch.compile draws from the global one
            node.target = node.target.overloadpacket
            node.kwargs = {key: value for key, value in node.kwargs.items() if key != "generator"}
    graph.graph.eliminate_dead_code()
    graph.recompile()
    return graph


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", STEPS)
def test_a_step_compiles_as_one_graph_and_matches_the_reference(name, backend, on_reference_path):
    on_reference_path()
    trainer, plain = trainer_of(STEPS[name]), trainer_of(STEPS[name])
    rows, tails = trainer.objective.begin(0)
    before = copy.deepcopy(trainer.snapshot())
    graph = traced(trainer, rows, tails)
    state = trainer.model.state_dict() | trainer.optimizer.state()
    for key, tensor in state.items():
        tensor.copy_(before.tensors.get(f"model/{key}", before.tensors.get(f"optimizer/{key}")))

    torch.compiler.reset()
    with torch.no_grad(), torch._inductor.config.patch(fallback_random=True):
        step = torch.compile(graph, backend=backend, fullgraph=True)
        torch.manual_seed(1)
        step(rows, torch.tensor(0.01))
    plain.objective.generator.manual_seed(1)
    plain.descend(rows, tails, 0.01)
    torch.testing.assert_close(trainer.model.state_dict(), plain.model.state_dict(), atol=1e-5, rtol=1e-4)
    assert any(not torch.equal(state[key], before.tensors[f"model/{key}"]) for key in plain.model.state_dict())


def test_a_step_that_reads_a_value_would_be_caught(on_reference_path):
    on_reference_path()
    trainer = trainer_of({"model": "transe"})
    trainer.model.rescale = lambda scores: scores / scores.abs().max().item()
    with pytest.raises(AssertionError, match="reads a value"):
        traced(trainer, *trainer.objective.begin(0))


_BRIEF = "train.max_steps=4 model.dim=8"
ON_A_DEVICE = {
    "link prediction": [
        *(f"facts.csv model={name} {_BRIEF}" for name in ("mtransd", "linked", "conve", "kg2e", "transr", "rescal")),
        "facts.csv model=transg train.epochs=4 train.batch_size=2000 model.dim=8 train.sampler=bernoulli",
        f"facts.csv model=rotate {_BRIEF} evaluator=classification train.warm_start=earlier train.refit=true",
        f"facts.csv model=transh {_BRIEF} evaluator=relations train.typed_negatives=1 train.optimizer=torch.optim.SGD",
    ],
    "confidence": [
        f"scored.csv {_BRIEF}",
        f"scored.csv model=ubetae {_BRIEF} train.semi_supervised=true train.teachers=1",
    ],
    "clustering": [
        *(f"traits.csv model={name} train.epochs=10" for name in models_for("clustering")),
        "facts.csv model=bctf model.dim=3 train.epochs=2 train.world=closed evaluator=ranking",
    ],
    "alignment": ["pair train.iterations=1", "pair model=lightea model.dim=64", "pair model=dgat_lp model.dim=64"],
}


@pytest.mark.parametrize("task", ON_A_DEVICE)
def test_nothing_lands_on_the_wrong_device_and_the_run_opens_on_a_cpu(task):
    write_examples(Path())
    kgx.train("dataset=./facts.csv", "model=rotate", *_BRIEF.split(), out="earlier", quiet=True)
    commands = [f"train dataset=./{words} device=faux out=run{n} --quiet" for n, words in enumerate(ON_A_DEVICE[task])]
    program = [sys.executable, Path(__file__).with_name("faux_device.py")]
    done = subprocess.run([*program, *commands, "eval run0 device=faux"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    for run in (kgx.load(f"run{n}") for n in range(len(commands))):
        assert run.metrics["hardware"]["device"] == "faux"
        assert run.is_refitted or kgx.evaluate(run, device="cpu").metrics == pytest.approx(run.test, rel=0.01, abs=0.01)


def test_a_device_without_fused_kernels_says_so_once(caplog):
    caplog.set_level("INFO", "kgx")
    paths.path_on.cache_clear()
    assert [paths.path_of(torch.ones(1, device="meta")) for _ in range(2)] == [reference] * 2
    assert caplog.messages == ["meta takes the slower path in plain torch: it has no fused kernels."]


def test_running_out_of_memory_shrinks_the_chunk(monkeypatch):
    def term(query, key, period):
        if query[0].shape[0] * key[0].shape[1] > 6:
            raise torch.OutOfMemoryError
        return L1.term(query, key, period)

    torch.manual_seed(0)
    queries, keys, own = torch.randn(9, 4), torch.randn(20, 4), torch.randint(20, (9, 5))
    scores = reference.score(type(L1)(term, L1.slope), queries, keys, Candidates(own, own[0, :0]))
    torch.testing.assert_close(scores, -torch.cdist(queries, keys, 1).gather(1, own))
