"""The fused loops against the chunked reference, and both against autograd in float64."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kgx.kernels import fused, reference
from kgx.kernels.comparisons import DOT, L1, MODULUS, SQUARED, mirror_distance, sine_distance
from kgx.kernels.gradient import Candidates, Gradient, Pairs
from kgx.kernels.known import KnownAnswers
from kgx.kernels.projections import dynamically_mapped, on_hyperplane
from kgx.kernels.queries import Queries
from kgx.kernels.rules import Moments, Rule
from kgx.kernels.sorting import by_entity
from kgx.kernels.table import Table
from kgx.tasks.devices import using_threads
from kgx.training.optimizers import RULES

PERIOD = 0.5**0.5
COMPARISONS = {
    "dot": DOT,
    "l1": L1,
    "modulus": MODULUS,
    "mirror": mirror_distance(PERIOD),
    "sine": sine_distance(PERIOD),
    "hyperplane": on_hyperplane(SQUARED),
    "dynamic": dynamically_mapped(SQUARED),
}
each_comparison = pytest.mark.parametrize("comparison", COMPARISONS.values(), ids=COMPARISONS)
seeds = st.integers(0, 2**31)


def case(comparison, seed, queries=9, entities=21, width=19, own=3, shared=6):
    torch.manual_seed(seed)
    candidates = Candidates(torch.randint(entities, (queries, own)), torch.randint(entities, (shared,)))
    weights = torch.randn(queries, own + shared) * (torch.rand(queries, own + shared) < 0.7)
    # On a grid of 1/64, no gap is within rounding of a kink, where the two precisions could take different sides.
    vectors = (
        (torch.randn(n, width * parts) * 64).round() / 64
        for n, parts in zip((queries, entities), comparison.parts, strict=True)
    )
    return Pairs(comparison, *vectors, candidates, weights)


def results(path, pairs):
    summed, everything = torch.zeros_like(pairs.keys), torch.empty(len(pairs.queries), len(pairs.keys))
    path.descend(summed, Gradient(pairs=pairs), Moments.start(summed, Rule()), Rule(), -1.0)
    path.score_all(pairs.comparison, pairs.queries, pairs.keys, everything)
    scores = path.score(pairs.comparison, pairs.queries, pairs.keys, pairs.candidates)
    return everything, scores, path.query_gradient(pairs), summed


@each_comparison
@given(seeds, st.integers(1, 11), st.integers(1, 30), st.integers(1, 70), st.integers(1, 5), st.integers(0, 9))
def test_scores_and_gradients_match_autograd(comparison, monkeypatch, seed, queries, entities, width, own, shared):
    monkeypatch.setattr(reference, "CHUNK", 200)
    pairs = case(comparison, seed, queries, entities, width, own, shared)
    query, key = (tensor.double().requires_grad_() for tensor in (pairs.queries, pairs.keys))
    parts = query[:, None].chunk(comparison.parts[0], -1), key[None].chunk(comparison.parts[1], -1)
    given = comparison.period
    if comparison.projection:
        given = given, comparison.projection.along(*parts).sum(-1, keepdim=True)
    terms = comparison.term(*parts, given)
    if comparison == MODULUS:  # autograd's square root has no slope at zero
        terms = torch.linalg.vector_norm(torch.stack(parts[0]) - torch.stack(parts[1]), dim=0)
    everything = comparison.sign * terms.sum(-1)
    scores = torch.cat([everything.gather(1, pairs.candidates.own), everything[:, pairs.candidates.shared]], 1)
    (scores * pairs.weights).sum().backward()

    for path in fused, reference:
        for got, expected in zip(results(path, pairs), (everything, scores, query.grad, key.grad), strict=True):
            torch.testing.assert_close(
                got.double(), expected.detach(), atol=3e-4 + 1e-6 * expected.abs().max().item(), rtol=1e-5
            )


@each_comparison
def test_results_do_not_depend_on_the_number_of_threads(comparison):
    outcomes = []
    for threads in 1, 2:
        with using_threads(threads):
            outcomes.append(results(fused, case(comparison, 0, queries=50, entities=301, width=45, own=20)))
    assert all(torch.equal(*pair) for pair in zip(*outcomes, strict=True))


@each_comparison
def test_equal_keys_score_exactly_alike_wherever_they_stand(comparison):
    pairs = case(comparison, 1, queries=7, width=333)
    scores = torch.empty(7, 1003)
    fused.score_all(comparison, pairs.queries, pairs.keys[:1].repeat(1003, 1), scores)
    assert (scores == scores[:, :1]).all()


@each_comparison
def test_a_nan_reaches_the_score(comparison):
    pairs = case(comparison, 2)
    pairs.keys[4, -1] = torch.nan
    assert results(fused, pairs)[0].isnan().any(0).nonzero().tolist() == [[4]]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@given(seeds, st.integers(1, 40))
def test_fused_updates_match_the_reference_and_leave_other_rows_alone(rule, seed, width):
    start = case(DOT, seed, entities=200, width=width).keys
    outcomes, touched = [], set()
    for path in fused, reference:
        table = start.clone()
        moments = Moments.start(table, rule)
        for step in range(3):
            pairs = case(DOT, seed + step, entities=200, width=width)
            ids, rows = torch.randint(200, (12,)), torch.randn(12, width)
            path.descend(table, Gradient([ids[:5], ids[5:]], [rows[:5], rows[5:]], pairs), moments, rule, 0.1)
            paired = torch.cat([pairs.candidates.own, pairs.candidates.shared.expand(9, -1)], 1)[pairs.weights != 0]
            touched |= {*ids.tolist(), *paired.tolist()}
        outcomes.append((table, *moments))
    for got, expected in zip(*outcomes, strict=True):
        torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)
    untouched = sorted(set(range(200)) - touched)
    assert untouched and torch.equal(outcomes[0][0][untouched], start[untouched])


@given(seeds, st.sampled_from([1, 2, 255, 256, 65_535, 65_536, 70_000, 50_000_000]))
def test_pairs_are_sorted_stably_by_entity(seed, entities):
    rng = np.random.default_rng(seed)
    own, shared = rng.integers(entities, size=(20, 7)), np.array([entities - 1, 0])
    weights = rng.integers(2, size=180).astype(np.float32)
    flat = np.hstack([own, np.tile(shared, (20, 1))]).ravel()
    expected = [place for place in np.argsort(flat, kind="stable") if weights[place]]
    ids, places = by_entity(own, shared, weights, entities)
    assert (places.tolist(), ids.tolist()) == (expected, flat[expected].tolist())


@pytest.mark.parametrize("plain_torch", [False, True])
@given(seeds, st.integers(1, 300), st.integers(1, 400))
def test_known_answers_agree_with_a_set(on_reference_path, plain_torch, seed, entities, count):
    if plain_torch:
        on_reference_path()
    torch.manual_seed(seed)
    triples, asked = ((torch.rand(n, 3) ** 3 * torch.tensor([entities, 2, entities])).long() for n in (count, 30))
    known, facts = KnownAnswers(triples, entities, 2), set(map(tuple, triples.tolist()))
    spans = known.spans(Queries.of(asked, 15))
    truth = torch.tensor(
        [
            [((h, r, e) if n < 15 else (e, r, t)) in facts for e in range(entities)]
            for n, (h, r, t) in enumerate(asked.tolist())
        ]
    )
    ids = torch.randint(entities, (1 + seed % 17,)).sort().values
    assert torch.equal(known.contains(spans, ids[None]), truth[:, ids])
    assert torch.equal(known.contains_sorted(spans, ids), truth[:, ids])
    for row, drawn in zip(truth, known.nth_unknown(spans, torch.arange(entities).repeat(30, 1)), strict=True):
        unknown = (~row).nonzero()[:, 0]
        assert torch.equal(drawn[: len(unknown)], unknown)


def test_a_second_comparison_in_one_step_is_refused_not_lost():
    pairs = case(L1, 0)
    table = Table(pairs.keys)
    scores = [table.compare(L1, pairs.queries, pairs.candidates).sum() for _ in range(2)]
    with pytest.raises(RuntimeError, match="one comparison per optimiser step"):
        sum(scores).backward()
