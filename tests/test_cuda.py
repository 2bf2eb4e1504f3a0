"""What only a real GPU can show. `make test-gpu` runs it."""

import numpy as np
import pytest
import torch
from conftest import GPU, interrupt, make_task, models_for, random_graph
from test_tracing import SMALL, STEPS

import kgx
from kgx.kernels import paths, reference
from kgx.kernels.queries import Queries
from kgx.tasks.devices import working_on

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not GPU, reason="needs CUDA")]
RUN = ["dataset.synthetic.families=10", "model.dim=48", "train.max_steps=300"]
FURTHER = {
    "dense adam": {"model": "rotate", "train__optimizer": "torch.optim.Adam", "train__schedule": "restart"},
    "bernoulli": {"model": "transe", "train__sampler": "bernoulli", "train__typed_negatives": 0.5},
}


@pytest.fixture(autouse=True)
def as_in_a_run():
    with working_on(torch.device("cuda"), None):
        yield


def trainer_of(settings):
    graph = random_graph(0)
    if "task" in settings:
        graph.values.update({split: torch.linspace(0, 1, len(rows)).numpy() for split, rows in graph.splits.items()})
    return make_task(graph, on="cuda", **SMALL | {"train__max_steps": 40} | settings).trainer()


@pytest.mark.parametrize("name", STEPS | FURTHER)
def test_replayed_fused_steps_match_the_reference_run_step_by_step(name, monkeypatch):
    fused = trainer_of((STEPS | FURTHER)[name])
    for _ in range(40):
        fused.step()
    assert len(fused.replay) > 0  # which it is only if no step waited for the device

    monkeypatch.setattr(paths, "path_on", lambda device: reference)
    plain = trainer_of((STEPS | FURTHER)[name])
    for _ in range(40):
        plain.replay = None
        plain.step()
    for key, weights in plain.model.state_dict().items():
        assert torch.isclose(fused.model.state_dict()[key], weights, 1e-2, 1e-3).float().mean() > 0.97, key


def test_a_model_that_waits_for_the_device_trains_without_graphs(caplog):
    caplog.set_level("INFO", "kgx")
    trainer = trainer_of({"model": "transe"})
    trainer.model.rescale = lambda scores: scores / scores.abs().max().item()
    for _ in range(12):
        trainer.step()
    assert len(trainer.replay) == 0 and caplog.text.count("is not replayed") == 1


@pytest.mark.parametrize("name", models_for("link_prediction"))
def test_a_run_made_on_a_gpu_learns_and_opens_on_a_cpu(name):
    run = kgx.train(*RUN, "train.max_steps=500", model=name, device="cuda", quiet=True)
    assert run.test["hits@10"] > 0.8
    assert kgx.evaluate(run.path, device="cpu").metrics == pytest.approx(run.test, abs=0.01)
    queries = Queries.both_sides(torch.from_numpy(run.graph.splits["test"]))
    on_card = run.task_on(torch.device("cuda")).model.score_all(
        Queries(*(ids.cuda() for ids in queries[:3]), queries[3])
    )
    torch.testing.assert_close(on_card.cpu(), run.model.score_all(queries), atol=1e-3, rtol=1e-4)


def test_a_run_resumes_exactly_on_a_gpu_and_moves_between_devices():
    whole = kgx.train(*RUN, device="cuda", out="whole", quiet=True)
    interrupt(100, *RUN, "device=cuda", "out=resumed")
    resumed = kgx.train(*RUN, device="cuda", out="resumed", quiet=True)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), atol=0, rtol=0)
    for first, second in ("cpu", "cuda"), ("cuda", "cpu"):
        interrupt(100, *RUN, f"device={first}", f"out={first}")
        moved = kgx.train(*RUN, device=second, out=first, quiet=True)
        assert moved.test["hits@10"] == pytest.approx(whole.test["hits@10"], abs=0.1)
        assert kgx.evaluate(moved, device=first).metrics == pytest.approx(moved.test, abs=0.01)


@pytest.mark.parametrize(
    ("example", "settings"),
    [
        ("confidence", "model=stacked"),
        ("confidence", "model=ubetae train.semi_supervised=true train.teachers=1 train.max_steps=300"),
        *(("clustering", f"model={name} train.epochs=60") for name in models_for("clustering")),
        *(("alignment", f"model={name}") for name in models_for("alignment")),
    ],
)
def test_the_other_tasks_give_the_figures_of_a_cpu(cli, example, settings):
    assert cli("data", "example", "examples").status == 0
    files = {"confidence": "scored.csv", "clustering": "traits.csv", "alignment": "pair"}
    words = f"dataset=./examples/{files[example]}", *settings.split()
    on_card, on_cpu = (kgx.train(*words, device=name, out=name, quiet=True) for name in ("cuda", "cpu"))
    metric = on_cpu.config.train.metric
    assert on_card.metrics["hardware"]["gpu"] and np.isfinite(list(on_card.test.values())).all()
    assert on_card.test[metric] == pytest.approx(on_cpu.test[metric], abs=0.05)
    assert kgx.evaluate(on_card, device="cpu").metrics[metric] == pytest.approx(on_card.test[metric], abs=0.005)


def test_a_ranking_that_does_not_fit_takes_fewer_queries_at_a_time():
    task = make_task(random_graph(0, 200_000, facts=(9, 9, 3000)), on="cuda", model="transe", evaluator__memory_mb=4000)
    whole = task.evaluate("test").metrics
    torch.cuda.empty_cache()
    failures, total = torch.cuda.memory_stats()["num_ooms"], torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 1e9) / total)
    try:
        assert task.evaluate("test").metrics == whole
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures


def test_a_sweep_runs_its_trials_on_the_gpus():
    sweep = kgx.sweep(*RUN, "train.margin=6,9", "train.temperature=0.5,1", quiet=True)
    assert [result.metrics["hardware"]["device"][:5] for result in sweep.results] == ["cuda:"] * 4
