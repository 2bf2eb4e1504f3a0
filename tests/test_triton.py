"""The Triton kernels against the reference: on CUDA if it is there, and otherwise in Triton's interpreter."""

from dataclasses import replace

import pytest
import torch
from conftest import GPU, make_task, random_graph
from test_kernels import COMPARISONS, case

from kgx.kernels import paths, reference
from kgx.kernels.comparisons import DOT, MODULUS, mirror_distance
from kgx.kernels.gaussians import ENERGIES
from kgx.kernels.gradient import Candidates, Gradient
from kgx.kernels.projections import on_hyperplane
from kgx.kernels.rules import FREE, Bounds, Moments, Rule
from kgx.training.optimizers import RULES

gpu = pytest.importorskip("kgx.kernels.gpu")
pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore::RuntimeWarning")]  # NumPy's, of masked lanes
DEVICE = "cuda" if GPU else "cpu"
EVERY = COMPARISONS | ENERGIES | {"mirrored hyperplane": on_hyperplane(mirror_distance(0.5**0.5))}


def placed(pairs):
    tensors = {name: getattr(pairs, name).to(DEVICE) for name in ("queries", "keys", "weights")}
    return replace(pairs, **tensors, candidates=Candidates(*(ids.to(DEVICE) for ids in pairs.candidates)))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that small cases take several."""
    if not GPU:
        monkeypatch.setattr(gpu, "_STRIP", 16)
        for name in "_SCORING", "_QUERY_GRADIENT", "_DESCENT":
            monkeypatch.setattr(gpu, name, gpu.Block(4, 8 if name == "_SCORING" else 16, 1))


@pytest.mark.parametrize("name", EVERY)
def test_scores_and_gradients_match_the_reference(name):
    sizes = (70, 301, 530, 37, 70) if GPU else (3, 5, 19, 5, 2)
    pairs, outcomes = case(EVERY[name], 0, *sizes), []
    if name in ENERGIES:  # variances are positive
        pairs.queries, pairs.keys = pairs.queries.abs() + 0.5, pairs.keys.abs() + 0.5
    for path in gpu, reference:
        pairs = placed(pairs)
        operands, summed = (pairs.comparison, pairs.queries, pairs.keys), torch.zeros_like(pairs.keys)
        path.descend(summed, Gradient(pairs=pairs), Moments.start(summed, Rule()), Rule(), -1.0)
        everything = path.score_all(*operands, summed.new_full(sizes[:2], torch.nan))
        outcomes.append((everything, path.score(*operands, pairs.candidates), path.query_gradient(pairs), summed))
    for got, expected in zip(*outcomes, strict=True):
        # Rounding may put a rare coordinate on the other side of a kink.
        assert ((got - expected).abs() < 1e-4 + 1e-5 * expected.abs().max()).float().mean() > 0.998


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(
    ("entities", "bounds"), [(5, Bounds(19, 1.0, -0.5, 0.5)), (20_000, FREE)], ids=["dense", "sparse"]
)
def test_updates_match_the_reference_and_leave_other_rows_alone(rule, entities, bounds):
    start, outcomes = case(MODULUS, 0, entities=entities).keys.to(DEVICE), []
    for path in gpu, reference:
        table = start.clone()
        moments = Moments.start(table, rule)
        for step in range(2):
            pairs = placed(case(MODULUS, step, queries=2, entities=4, own=2, shared=1))
            ids, rows = torch.tensor([2, 0, 2], device=DEVICE), torch.randn(3, 38).to(DEVICE)
            gradient = Gradient([ids[:1], ids[1:]], [rows[:1], rows[1:]], replace(pairs, keys=table) if step else None)
            path.descend(table, gradient, moments, rule, torch.tensor(0.1, device=DEVICE), bounds)
        outcomes.append((table, *moments))
    torch.testing.assert_close(*outcomes, atol=1e-4, rtol=1e-4)
    assert torch.equal(outcomes[0][0][4:], start[4:]) and not torch.equal(outcomes[0][0], start)


@pytest.mark.parametrize("comparison", [DOT, MODULUS, mirror_distance(0.3)], ids=["dot", "modulus", "mirror"])
def test_a_nan_reaches_the_score(comparison):
    pairs = placed(case(comparison, 2, queries=2, width=5))
    pairs.keys[4, -1] = torch.nan
    everyone = torch.arange(21, device=DEVICE)
    scores = gpu.score(comparison, pairs.queries, pairs.keys, Candidates(everyone.repeat(2, 1), everyone))
    assert scores.isnan().any(0).nonzero().tolist() == [[4], [25]]


@pytest.mark.skipif(GPU, reason="test_cuda.py does this for every model")
@pytest.mark.parametrize("name", ["protate", "mtransh", "kg2e", "complex", "transr"])
def test_a_training_step_through_the_kernels_matches_the_reference(name, on_reference_path, monkeypatch):
    on_reference_path()
    weights, small = [], {"model__dim": 4, "train__batch_size": 4, "train__negatives": 3, "train__optimizer": "sgd"}
    for path in gpu, reference:
        monkeypatch.setattr(paths, "path_on", lambda device, path=path: path)
        trainer = make_task(random_graph(0, 9), model=name, train__backward_negatives=2, **small).trainer()
        trainer.step()
        weights.append(trainer.model.state_dict())
    torch.testing.assert_close(*weights)


def test_mirrors_of_any_period_share_their_compiled_code():
    assert gpu._formulas(mirror_distance(0.1)).term is gpu._formulas(mirror_distance(0.7)).term
