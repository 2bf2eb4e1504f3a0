import json
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import interrupt, outcome
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.sparse import random_array

import kgx
from kgx.alignment import encoders
from kgx.alignment.judging import Trial
from kgx.alignment.matching import Matches, sinkhorn
from kgx.alignment.propagation import Views
from kgx.alignment.search import nearest
from kgx.alignment.text import label, literal, ngrams, plain
from kgx.config.compose import compose_dataset
from kgx.data.catalogue import locate
from kgx.data.sources import load_data
from kgx.kernels.sparse import best_products, paired_products
from scripts.generated import planted_pair, write_openea, write_rows

PAIR = planted_pair(400)
SMALL = {"softmatch": [], "lightea": ["model.dim=128"], "dgat_lp": ["model.dim=256"]}
STRUCTURE = "model.names=false", "model.attributes=false"
each_model = pytest.mark.parametrize("name", SMALL)


def load(folder, **settings):
    return load_data(compose_dataset({"dataset": str(folder)} | {f"dataset.{k}": v for k, v in settings.items()}))


def train(folder, name="softmatch", *words):
    return kgx.train(f"dataset=./{folder}", f"model={name}", *SMALL[name], *words, quiet=True)


def write_dbp15k(folder, pair=PAIR, shuffle=None, attributes=True):
    """Without `shuffle`, ids and line order give the answer away, as the real files' do."""
    folder, ids = Path(folder), {}
    for n in 0, 1:
        linked = [link[n] for link in pair.links]
        names = list(dict.fromkeys(linked + [name for row in pair.graphs[n] for name in row[::2]]))
        numbers, facts = list(range(10_000 * n, 10_000 * n + len(names))), list(pair.graphs[n])
        for rows in (numbers, facts) if shuffle else ():
            shuffle.shuffle(rows)
        ids[n] = dict(zip(names, numbers, strict=True))
        write_rows(
            folder / f"ent_ids_{n + 1}",
            sorted((number, f"http://x/resource/{name}") for name, number in ids[n].items()),
        )
        write_rows(folder / f"triples_{n + 1}", [(ids[n][h], r[1:], ids[n][t]) for h, r, t in facts])
        if attributes:
            write_rows(
                folder / f"training_attrs_{n + 1}",
                [(f"http://x/resource/{name}", "http://x/property/born") for name in linked],
            )
    write_rows(folder / "ref_ent_ids", [(ids[0][source], ids[1][target]) for source, target in pair.links])
    return ids


def write_own(folder, pair, known):
    for n in 0, 1:
        write_rows(Path(folder, f"graph{n + 1}.csv"), [("Subject", "Predicate", "Object"), *pair.graphs[n]], ";")
        write_rows(Path(folder, f"attributes{n + 1}.csv"), pair.attributes[n], ",")
    write_rows(Path(folder, "links.csv"), [("crm", "shop"), *pair.links[:known]], ",")


@given(st.integers(0, 99), st.integers(1, 12))
def test_sparse_products_against_dense_ones(seed, top):
    left, right = (random_array((rows, 15), density=0.2, rng=seed + rows, format="csr") for rows in (11, 19))
    dense, (rows, columns) = (left @ right.T).toarray(), best_products(left, right, top)
    np.testing.assert_allclose(paired_products(left, right, rows, columns), dense[rows, columns], rtol=1e-5)
    for n, row in enumerate(dense):
        assert sorted(row[columns[rows == n]]) == pytest.approx(sorted(row[row > 0])[-top:])


def all_pairs(logits):
    return Matches(*(ids.ravel() for ids in np.indices(logits.shape)), logits.ravel())


@given(st.integers(0, 99))
def test_sinkhorn_is_the_dense_one_and_tends_to_the_best_assignment(seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(6, 6)) + 4 * np.eye(6)[rng.permutation(6)]
    dense = np.exp(logits)
    for _ in range(7):
        dense /= dense.sum(1, keepdims=True)
        dense /= dense.sum(0)
    np.testing.assert_allclose(sinkhorn(all_pairs(logits), 7).reshape(6, 6), dense / dense.sum(1, keepdims=True))
    assert (sinkhorn(all_pairs(20 * logits), 3000).reshape(6, 6).argmax(1) == linear_sum_assignment(-logits)[1]).all()


def test_with_a_level_an_entity_may_stay_unmatched():
    assert sinkhorn(all_pairs(np.array([[9.0, -9], [-9, -9]])), 50, level=0).round(1).tolist() == [1, 0, 0, 0]


def test_ties_and_absent_targets_earn_nothing():
    matches = Matches(np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0]), np.zeros(5))
    trial, chances = Trial.of(matches, np.array([[0, 0], [1, 1], [2, 2]]), 3), np.array([0.5, 0.5, 0.1, 0.9, 0.6])
    assert trial.ranking(chances, [1, 2]) == pytest.approx({"hits@1": 1 / 3, "hits@2": 2 / 3, "mrr": (1 / 1.5 + 1) / 3})
    assert trial.decisions(chances, 0.5) == pytest.approx({"precision": 1 / 2, "recall": 1 / 3, "f1": 0.4})


def test_propagation_and_relation_wise_features_follow_lighteas_equations():
    pair = load(write_openea(Path("pair"), planted_pair(20)))
    views, unit = Views(pair.sides, torch.device("cpu")), torch.nn.functional.normalize
    tensor = torch.zeros(views.entities, views.relations, views.entities)
    tensor[tuple(views.edges.T)] = 1
    side = tensor.sum(1) + torch.diag((2 * tensor.sum((1, 2))).clamp(min=1))
    front, top = tensor.amax(2).T, tensor.amax(0).T
    start = unit(torch.randn(views.entities, 2000, generator=torch.Generator().manual_seed(0)))
    first, first_relations = unit(side @ start), unit(front @ start)
    entities, relations = views.propagate(start, 2)
    torch.testing.assert_close(entities, unit(torch.cat([start, first, unit(side @ first + top @ first_relations)], 1)))
    torch.testing.assert_close(relations, unit(torch.cat([first_relations, unit(front @ first)], 1)))

    exact = torch.einsum("irt,rs,tu,jsu->ij", tensor, relations @ relations.T, entities @ entities.T, tensor)
    lengths = exact.diag().clamp(min=1e-9).sqrt()
    features = views.relation_wise(entities, relations, np.arange(views.entities), torch.Generator().manual_seed(1))
    torch.testing.assert_close(features @ features.T, exact / lengths / lengths[:, None], atol=0.1, rtol=0)


def test_an_index_finds_what_exact_search_does():
    pytest.importorskip("faiss")
    noise = torch.Generator().manual_seed(0)
    targets = torch.nn.functional.normalize(torch.randn(2000, 32, generator=noise))
    sources = targets + 0.05 * torch.randn(2000, 32, generator=noise)
    exact, indexed = (nearest(sources, targets, 5, search)[1][:, 0] for search in ("exact", "faiss"))
    assert (exact == torch.arange(2000)).all() and (indexed == exact).float().mean() > 0.98


def test_text_in_any_script():
    assert label("http://dbpedia.org/resource/AC/DC_%28band%29") == "AC/DC (band)" and label("a/b") == "a/b"
    assert [*map(literal, ['"1990"^^<http://x#gYear>', '"Köln"@de', "a@b.org"])] == ["1990", "Köln", "a@b.org"]
    assert len(set(plain(["काम", "कोम", "バス", "パス"]))) == 4
    grams = ngrams(plain(["São  Paulo!", "SAO_PAULO", "慢性胃炎", "胃炎", "", "oslo"])).toarray()
    assert (grams[0] == grams[1]).all() and grams[2] @ grams[3] > 2 and not grams[4].any() and grams[2] @ grams[5] == 0


def test_dbp15ks_basic_files_split_as_its_authors_did():
    ids = write_dbp15k("pair", attributes=False)
    pair = load("./pair")
    assert {split: len(links) for split, links in pair.links.items()} == {"train": 108, "valid": 12, "test": 280}
    tested = {pair.sides[0].entities[n].rpartition("/")[2] for n in pair.links["test"][:, 0]}
    assert tested == {source for source, _ in PAIR.links[:280]} and pair.refit
    assert abs(np.corrcoef(*pair.links["test"].T)[0, 1]) < 0.2

    words = [[number, [f"word{number % 10_000}"]] for side in ids.values() for number in side.values()]
    write_rows(Path("pair/translated_ent_name/dbp_xx_en.json"), [[json.dumps(words)]])
    write_rows(Path("pair/att_triples_1"), [(f"<http://x/resource/{e}>", a, v) for e, a, v in PAIR.attributes[0]])
    write_rows(Path("pair/sup_ent_ids"), [(ids[0][s], ids[1][t]) for s, t in PAIR.links[:50]])
    pair = load("./pair")
    assert len(pair.links["test"]) == 350 and len(pair.sides[0].literals) == len(PAIR.attributes[0])
    assert all(pair.sides[0].translations[s] == pair.sides[1].translations[t] != "" for s, t in pair.links["test"])


def write_folds(folder, links):
    for fold in range(5):
        rolled = links[80 * fold :] + links[: 80 * fold]
        for split, part in ("train", rolled[:80]), ("valid", rolled[80:120]), ("test", rolled[120:]):
            write_rows(Path(folder, "721_5fold", str(fold + 1), f"{split}_links"), part)


def test_openeas_folds_and_the_seed_ratio(refused):
    write_folds(write_openea(Path("pair"), PAIR), PAIR.links)
    third = load("./pair", fold=3)
    assert {third.sides[0].entities[n] for n in third.links["train"][:, 0]} == {s for s, _ in PAIR.links[160:240]}
    assert not third.refit and len(load("./pair", seed_ratio=0.5).links["test"]) == 200
    assert "no fold 6" in refused("train", "dataset=./pair", "dataset.fold=6")


def test_each_graph_has_its_own_ids_and_an_isolated_entity_is_reported():
    renamed = dict(
        zip((target for _, target in PAIR.links), (s for s, _ in PAIR.links[1:] + PAIR.links[:1]), strict=True)
    )
    graphs = [PAIR.graphs[0], [(renamed[h], r, renamed[t]) for h, r, t in PAIR.graphs[1]]]
    links = [*((source, renamed[target]) for source, target in PAIR.links), ("hermit", "recluse")]
    write_openea(Path("pair"), PAIR._replace(graphs=graphs, attributes=[[], []], links=links))
    run = train("pair", "softmatch", "model.names=false")
    assert run.test["hits@1"] > 0.7 and min(run.metrics["protocol"]["isolated_entities"]) >= 1


@each_model
def test_the_whole_path_in_med_bbks_layout_with_long_chinese_values(name, cli):
    pair = planted_pair(400, letters="肾内梗阻慢性闭角青光眼尿道上裂龋齿痛痒胆囊平滑肌肉瘤")
    pair.attributes[1].append((pair.links[0][1], "概述", '"尿道背侧壁\\的部分缺损' * 2000))
    write_openea(Path("pair"), pair)
    run = train("pair", name)
    assert run.test["hits@1"] > 0.8 and run.metrics["protocol"]["links"] == {"train": 80, "valid": 40, "test": 280}
    assert (
        kgx.evaluate(run.path).metrics == run.test
        and kgx.evaluate(run.path, "evaluator.split=valid").metrics == run.valid
    )
    assert "structure, names" in cli("eval", run.path).out and cli("report", run.path).status == 0


@each_model
def test_renumbering_and_reordering_both_graphs_changes_nothing(name):
    write_dbp15k("leaky"), write_dbp15k("shuffled", shuffle=random.Random(0))
    leaky, shuffled = (train(folder, name, *STRUCTURE, "out=" + folder + "-run") for folder in ("leaky", "shuffled"))
    assert (
        leaky.test == shuffled.test
        and leaky.test["hits@1"] > 0.5
        and leaky.metrics["protocol"]["inputs"] == ["structure"]
    )


@each_model
@pytest.mark.parametrize("protocol", ["closed", "open"])
def test_shuffled_test_links_get_chance(name, protocol):
    targets = random.Random(0).sample([target for _, target in PAIR.links[:280]], 280)
    write_dbp15k(
        "pair", PAIR._replace(links=[*zip((s for s, _ in PAIR.links), targets, strict=False), *PAIR.links[280:]])
    )
    run = train("pair", name, f"evaluator={protocol}")
    assert run.test["hits@1"] < 0.03 and run.valid["hits@1"] > 0.7


@each_model
def test_an_open_run_knows_neither_the_test_entities_nor_who_has_attributes(name):
    pair, found = planted_pair(400, unmatched=0.2), []
    for folder, tested in ("all", 200), ("few", 20):
        ids = write_dbp15k(folder, pair, attributes=tested == 200)
        for file, links in ("sup_ent_ids", pair.links[200:]), ("ref_ent_ids", pair.links[:tested]):
            write_rows(Path(folder, file), [(ids[0][source], ids[1][target]) for source, target in links])
        run = train(folder, name, "evaluator=open")
        found.append((kgx.predict(run), run.test, run.valid))
    pd.testing.assert_frame_equal(found[0][0], found[1][0])
    right = len(
        set(zip(found[0][0]["head"], found[0][0]["tail"], strict=True))
        & {tuple(f"http://x/resource/{name}" for name in link) for link in pair.links}
    )
    assert (found[0][1]["precision"], found[0][1]["recall"]) == pytest.approx((right / len(found[0][0]), right / 200))
    assert found[0][2] == found[1][2] and found[0][1]["f1"] > 0.6


def test_a_users_own_pair_gets_links_by_name_and_abstains(cli, refused):
    pair = planted_pair(1500, unmatched=0.25)
    write_own("pair", pair, known=400)
    trained = cli("train", "dataset=./pair", "out=run")
    assert "precision" in trained.out and "for a header" in trained.err
    rows = json.loads(cli("predict", "run", "--format", "json").out)
    found, missing = {(row["head"], row["tail"]) for row in rows}, set(pair.links[400:])
    assert len(found & missing) > 0.9 * len(found) and len(found & missing) > 0.85 * len(missing)
    assert min(row["score"] for row in rows) >= kgx.load("run").metrics["threshold"] > 0

    cli("export", "run", "--to", "links")
    table = pd.read_csv("links/links.csv")
    assert set(table[table.origin == "given"][["source", "target"]].itertuples(index=False)) == set(pair.links[:400])
    assert len(table) == 400 + len(found) and table.source.is_unique and table.target.is_unique
    source, target = sorted(found & missing)[0]
    best = kgx.predict("run", head=source, top=3)
    assert best["tail"][0] == target and best["linked"].tolist() == [True, False, False]
    assert kgx.predict("run", tail=target)["head"].tolist() == [source]
    assert kgx.predict("run", source=source, top=3).equals(best)
    assert kgx.predict("run", target=target)["head"].tolist() == [source]
    assert kgx.predict("run", triples=[(source, target), (source, pair.links[0][1])])["score"].tolist() == [
        best["score"][0],
        0,
    ]
    assert "Train again" in refused("eval", "run", "evaluator=closed") and source in refused(
        "predict", "run", "--head", source[1:]
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("pair/graph2.csv").unlink(), "no graph2 file"),
        (lambda: Path("pair/links.csv").unlink(), "no links file"),
        (lambda: write_rows(Path("pair/links.csv"), PAIR.links[:2]), "too few"),
        (lambda: write_rows(Path("pair/links.csv"), [*PAIR.links, (PAIR.links[0][0], "x")]), "one to one"),
        (lambda: write_rows(Path("pair/links.csv"), [(n, n) for n in range(9)]), "Few of the names"),
    ],
)
def test_a_faulty_pair_is_refused(refused, spoil, message):
    write_own("pair", PAIR, 100)
    spoil()
    assert message in refused("train", "dataset=./pair")


def test_links_with_the_graphs_swapped_are_the_same_links():
    write_own("pair", PAIR, 100), write_own("swapped", PAIR._replace(links=[link[::-1] for link in PAIR.links]), 100)
    assert load("./pair").digest == load("./swapped").digest


def test_attention_learns_to_ignore_an_attribute_that_is_noise():
    pair, rng = planted_pair(400), random.Random(0)
    for n in 0, 1:
        pair.attributes[n][:] = [
            (link[n], "code", f"{number * 7919:x}z{number}") for number, link in enumerate(pair.links)
        ]
        pair.attributes[n] += [(link[n], "noise", f"{rng.getrandbits(48):x}") for link in pair.links for _ in range(4)]
    write_openea(Path("pair"), pair)
    run = train("pair", "dgat_lp", "model.names=false", "train.epochs=30")
    rows, attributes, _ = run.model.literals.items
    is_code = np.array([attributes[n] == "code" for n in rows[:, 1]])
    assert run.task.state["fitting.attention"][is_code].mean() > 0.4  # it starts at a fifth
    assert kgx.predict(run, head=pair.links[0][0], top=1, explain=True)["evidence"][0].startswith(
        "code: 0z0 ~ code: 0z0"
    )


@pytest.mark.parametrize("setting", ["attention=false", "propagation=plain", "sinkhorn_rounds=0", "rounds=1", "top=3"])
def test_each_of_the_papers_ablations_changes_the_result(setting):
    write_openea(Path("pair"), PAIR)
    whole, ablated = (train("pair", "dgat_lp", "model.dim=16", *extra) for extra in ([], [f"model.{setting}"]))
    assert ablated.test != whole.test and ablated.test["hits@10"] > 0.2


@pytest.mark.parametrize("name", ["softmatch", "lightea"])
def test_self_training_helps(name):
    write_openea(Path("pair"), PAIR)
    once, iterated = (train("pair", name, *STRUCTURE, *extra).test["hits@1"] for extra in (["train.iterations=0"], []))
    assert iterated > once + 0.03


@each_model
@pytest.mark.parametrize("step", [1, 4])
def test_an_interrupted_run_ends_as_an_unbroken_one(name, step):
    write_dbp15k("pair")
    interrupt(step, "dataset=./pair", f"model={name}", *SMALL[name], "out=broken")
    assert outcome(train("pair", name, "out=broken")) == outcome(train("pair", name, "out=whole"))


def test_a_hugging_face_encoder_is_run_once_and_then_read_from_the_cache(monkeypatch, refused):
    transformers = pytest.importorskip("transformers")
    pieces = [*"abcdefghijklmnopqrstuvwxyz0123456789"]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, *(f"##{piece}" for piece in pieces)]
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained("bert")
    write_rows(Path("bert/vocab.txt"), [[word] for word in words])
    write_openea(Path("pair"), PAIR)
    first = train("pair", "dgat_lp", "model.encoder=./bert", "model.layers=1", "out=first")
    monkeypatch.setattr(encoders, "_run", None)
    assert train("pair", "dgat_lp", "model.encoder=./bert", "model.layers=1", "out=second").test == first.test
    assert first.test["hits@1"] > 0.7
    assert "Cannot load model.encoder" in refused("train", "dataset=./pair", "model=dgat_lp", "model.encoder=./pair")


@pytest.mark.slow
def test_med_bbks_real_files_are_read_with_their_long_values():
    folder = locate("med-bbk-9k") or pytest.skip("med-bbk-9k is not under KGX_DATA")
    shutil.copytree(folder, "pair")
    if not Path("pair/rel_triples_2").exists():  # some copies are partial
        links = [line.split("\t") for line in (folder / "ent_links").read_text("utf-8").splitlines()]
        write_rows(Path("pair/rel_triples_2"), [(target, "is", target) for _, target in links])
    pair = load("./pair")
    assert sum(map(len, pair.links.values())) == 9162 and max(map(len, pair.sides[1].values)) > 23_000
    assert len({*pair.sides[0].entities} & {*pair.sides[1].entities}) > 4000


@given(st.integers(0, 99), st.sampled_from([None, 0.5]))
def test_sinkhorn_gives_the_same_on_the_path_of_a_gpu(seed, level):
    rng = np.random.default_rng(seed)
    matches = all_pairs(rng.normal(size=(7, 7))).where(rng.random(49) < 0.4)
    expected = sinkhorn(matches, 5, level)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kgx.kernels.jit.HOST", None)
        np.testing.assert_allclose(sinkhorn(matches, 5, level), expected)
