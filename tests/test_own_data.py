"""From a user's file to answers and vectors."""

import gzip
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import interrupt, outcome, write_folder
from hypothesis import given
from hypothesis import strategies as st

import kgx
from kgx.config.compose import compose_dataset
from kgx.data import cache
from kgx.data.family import family_graph
from kgx.data.sources import Sources, load_data
from scripts.generated import write_rows

AWKWARD = ["nan", "NA", "null", "None", "007", "7", '"Heroes"', "北京 市", "a_b", "a b", "=1+1", "[red]x", "<b>&"]
FAMILY = family_graph(5, 0)
RENAMED = dict(zip(FAMILY.entities, AWKWARD, strict=False))
FACTS = sorted(
    (RENAMED.get(h := FAMILY.entities[a], h), FAMILY.relations[r], RENAMED.get(t := FAMILY.entities[b], t))
    for a, r, b in FAMILY.triples
)
FRAME = pd.DataFrame(FACTS, columns=["Subject", "Predicate", "Object"])
QUICK = "model.dim=16", "train.epochs=30"


def load(path, **settings):
    return load_data(compose_dataset({"dataset": str(path)} | {f"dataset.{k}": v for k, v in settings.items()}))


def named(graph, split):
    return [(graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in graph.splits[split]]


@pytest.fixture
def facts():
    return write_rows(Path("facts.tsv"), FACTS)


@pytest.fixture
def run(facts):
    return kgx.train(*QUICK, dataset=facts, out="run", quiet=True)


def workbook(path):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        FRAME.to_excel(book, index=False, startrow=2, startcol=1)
        sheet = book.sheets["Sheet1"]
        sheet["B1"] = "Who is who"
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if cell.value == "7":
                cell.value = 7.0
            elif cell.value == "=1+1":
                cell.data_type = "s"


WRITERS = {
    "facts.CSV": lambda path: FRAME.to_csv(path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "数据 (a,b)=[1].csv": lambda path: pd.concat([FRAME[::-1], FRAME[:9]]).to_csv(path, index=False),
    "facts.csv.gz": lambda path: FRAME.assign(note="x", year=1999).to_csv(path, index=False),
    "facts.parquet": lambda path: FRAME.iloc[::-1, ::-1].to_parquet(path),
    "facts.xlsx": workbook,
    "edges.csv": lambda path: path.write_text(
        "Exported May 1, 2024, by Bob\n"
        + FRAME.iloc[:, [0, 2, 1]].to_csv(index=False, header=["source", "target", "interaction"]),
        "utf-8",
    ),
    "strange.tsv": lambda path: write_rows(path, [("kin", "how", "whom"), *FACTS]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_clean_files_graph_and_split(facts, name):
    WRITERS[name](Path(name))
    assert load(name).digest == load(facts).digest and set(AWKWARD) < set(load(name).entities)


def test_a_dataframe_and_chosen_columns(facts, refused):
    wide = FRAME.set_axis(["who", "how", "whom"], axis=1).assign(id=1, page="x")[["id", "whom", "page", "how", "who"]]
    wide.to_csv("wide.csv", index=False)
    write_rows(Path("bare.tsv"), wide.values.tolist())
    digests = {
        kgx.resolve(dataset=FRAME).dataset.sha256,
        kgx.resolve("dataset.columns=[who,how,whom]", dataset=wide).dataset.sha256,
        load("wide.csv", columns=["Who", "how", "whom"]).digest,
        load("bare.tsv", columns=[5, 4, 2]).digest,
    }
    assert digests == {load(facts).digest}
    assert "dataset.columns" in refused("train", "dataset=wide.csv")
    assert "Did you mean whom?" in refused("train", "dataset=wide.csv", "dataset.columns=[who,how,whomm]")
    with pytest.raises(kgx.UserError, match="The DataFrame, row 3"):
        kgx.resolve(dataset=FRAME.mask((FRAME.index == 2)[:, None] & (FRAME.columns == "Object")))


def test_n_triples_and_openkes_layout():
    facts = [tuple(f"http://x/{name}" for name in fact) for split in FAMILY.splits for fact in named(FAMILY, split)]
    lines = [f"<{h}> <{r}> <{t}> ." for h, r, t in facts] + [
        "# a comment",
        '<http://x/a> <http://x/name> "A \\"b\\""@en .',
    ]
    Path("facts.nt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    assert load("facts.nt.gz").digest == load(write_rows(Path("facts.tsv"), facts)).digest

    for kind, names in ("entity", FAMILY.entities), ("relation", FAMILY.relations):
        write_rows(Path(f"set/{kind}2id.txt"), [[len(names)], *((name, n) for n, name in enumerate(names))])
    for split, triples in FAMILY.splits.items():
        write_rows(Path(f"set/{split}2id.txt"), [[len(triples)], *triples[:, [0, 2, 1]].tolist()], " ")
    assert load("./set").digest == FAMILY.digest


def test_an_accent_is_the_same_however_it_is_encoded():
    frame = FRAME.replace("family", "famíli", regex=True)
    frame.to_csv("composed.csv", index=False)
    Path("apart.csv").write_text(unicodedata.normalize("NFD", frame.to_csv(index=False)), "utf-8")
    runs = [
        kgx.train("train.epochs=1", dataset=f"./{name}.csv", out=name, quiet=True) for name in ("composed", "apart")
    ]
    assert runs[0].graph.digest == runs[1].graph.digest
    name = unicodedata.normalize("NFD", next(name for name in runs[1].graph.entities if "í" in name))
    assert name not in runs[1].graph.entities and len(kgx.predict(runs[1], neighbours=name, top=2)) == 2


def test_confidences_with_decimal_commas_or_per_cent_signs():
    values = np.random.default_rng(0).integers(1, 100, len(FACTS))
    FRAME.assign(Weight=values / 100).to_csv("points.csv", index=False)
    FRAME.assign(sureness=values / 100).to_csv("commas.csv", sep=";", decimal=",", index=False)
    write_rows(Path("cents.tsv"), [(*fact, f"{value} %") for fact, value in zip(FACTS, values, strict=True)])
    assert (
        len({load(name).digest for name in ("points.csv", "commas.csv", "cents.tsv")}) == 1 and load("cents.tsv").values
    )


@given(
    st.lists(
        st.tuples(st.integers(0, 11), st.integers(0, 2), st.integers(0, 11)), min_size=60, max_size=150, unique=True
    )
)
def test_a_split_loses_nothing_repeats_nothing_and_holds_out_only_what_train_has_seen(rows):
    config = compose_dataset({"dataset": "./frame"})
    graph = Sources({"./frame": pd.DataFrame(rows + rows[:20])}).load(config)
    assert sorted(fact for split in graph.splits for fact in named(graph, split)) == sorted(
        tuple(map(str, row)) for row in rows
    )
    assert graph.unseen("valid") == graph.unseen("test") == 0 < len(graph.splits["test"])
    assert set(graph.splits["train"][:, 1]) == set(range(len(graph.relations)))


def test_the_split_is_the_same_under_another_hash_seed_and_an_ascii_locale(facts):
    code = "import kgx; print(kgx.resolve(dataset='facts.tsv').dataset.sha256)"
    elsewhere = os.environ | {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=elsewhere, text=True).strip() == load(facts).digest
    assert load(facts, split_seed=1).digest != load(facts).digest


def test_where_too_little_can_be_held_out_it_says_so(cli, refused):
    chain = [(f"a{n}", "next", f"b{n}") for n in range(400)]
    assert "too few facts" in refused("train", f"dataset={write_rows(Path('chain.tsv'), chain)}")
    write_rows(Path("chain.tsv"), chain + [(f"a{n}", "next", f"b{n + 1}") for n in range(6)])
    assert "could be held out" in cli("train", "dataset=chain.tsv", "train.epochs=1").err


def test_a_large_file_is_parsed_once_until_it_changes(facts, monkeypatch):
    monkeypatch.setattr(cache, "LARGE", 0)
    first = load(facts).digest
    with monkeypatch.context() as patched:
        patched.setattr("kgx.data.sources.read_graph", None)
        assert load(facts).digest == first
    facts.write_text(facts.read_text().replace("007", "008"))
    assert "008" in load(facts).entities


def test_data_check_counts_repeats_overlap_leaks_and_unseen_entities(cli):
    people = range(10)
    train = [(f"p{n}", "parent", f"c{n}") for n in people] + [(f"c{n}", "child", f"p{n}") for n in range(8)]
    train += [(f"p{n}", "wed", f"p{n ^ 1}") for n in people] + [("p0", "parent", "c0")]
    test = [("c8", "child", "p8"), ("p1", "parent", "c1"), ("ghost", "wed", "p1"), ("p0", "wed", "p5")]
    for split, rows in ("train", train), ("valid", [("p0", "wed", "p5")]), ("test", test):
        write_rows(Path(f"set/{split}.txt"), rows)
    found = {row["finding"]: row["count"] for row in json.loads(cli("data", "check", "./set", "--format", "json").out)}
    expected = {
        "entities": 21,
        "symmetric relations": 1,
        "relations with an inverse": 2,
        "train facts repeated": 1,
        "1-1 relations": 3,
    }
    expected |= {
        f"test facts {what}": 1 for what in ("also in train", "also in valid", "with an entity unseen in train")
    }
    assert {key: found[key] for key in expected} == expected and found[
        "test facts given away by a reverse or twin in train"
    ] == 2
    rows = json.loads(cli("data", "check", "./set", "--by", "relation", "--format", "json").out)
    assert {row["relation"]: row["inverse"] for row in rows} == {"parent": "child", "child": "parent", "wed": "itself"}
    assert "1 test facts also in train (25%)" in cli("train", "dataset=./set", "train.epochs=1").err


@pytest.mark.parametrize("model", ["mtranse", "complex"])
def test_each_question_against_scoring_every_triple(facts, model):
    run = kgx.train(*QUICK, "model.reciprocal=false", dataset=facts, model=model, quiet=True)
    every = pd.MultiIndex.from_product(
        [run.graph.entities, run.graph.relations, run.graph.entities], names=["head", "relation", "tail"]
    )
    table = (
        every.to_frame(index=False)
        .assign(score=run.score(list(every)), known=every.isin(FACTS))
        .sort_values("score", ascending=False)
    )
    asked = {"head": "007", "relation": "sibling_of", "tail": "NA"}
    for given_keys in ["head", "relation"], ["relation", "tail"], ["head", "tail"], ["relation"], ["head"], ["tail"]:
        for known in False, True:
            question = {key: asked[key] for key in given_keys}
            rows = table[(table[given_keys] == pd.Series(question)).all(axis=1) & (known | ~table.known)]
            rows = rows[rows["head"] != rows["tail"]] if len(given_keys) == 1 else rows
            answers = kgx.predict(run, **question, known=known, top=4)
            assert answers.score.tolist() == pytest.approx(rows.score[:4].tolist(), abs=1e-4)
            assert run.score(answers.values[:, :3].tolist()) == pytest.approx(answers.score, abs=1e-4)


def test_reciprocal_answers_rank_as_evaluation_does_and_show_no_inverse(facts):
    run = kgx.train(*QUICK, dataset=facts, model="complex", quiet=True)
    for (h, r, t), rank in zip(named(run.graph, "test"), kgx.evaluate(run).ranks.raw[1], strict=True):
        assert kgx.predict(run, relation=r, tail=t, known=True, top=999)["head"].tolist().index(h) + 1 == rank
    assert sorted(kgx.predict(run, head="7", tail="NA", known=True, top=99).relation) == run.graph.relations


def test_files_of_queries_triples_and_candidates(run, cli, refused):
    def ask(*words):
        return [list(row.values()) for row in json.loads(cli("predict", "run", *words, "--format", "json").out)]

    write_rows(
        Path("queries.csv"),
        [("head", "relation", "tail"), ("?", "child_of", "7"), ("007", "child_of", ""), ("?", "spouse_of", "7")],
        ",",
    )
    write_rows(Path("few.txt"), [["北京 市"], ["null"], ["a b"]])
    rows = ask("--queries", "queries.csv", "--top", "2", "--candidates", "few.txt", "--known")
    assert [row[1] for row in rows] == ["child_of"] * 4 + ["spouse_of"] * 2
    assert {row[0] for row in rows[:2] + rows[4:]} | {row[2] for row in rows[2:4]} <= {"北京 市", "null", "a b"}
    triples = [FACTS[5], FACTS[0], FACTS[5], ("7", "child_of", "007")]
    assert [tuple(row[:3]) for row in ask("--triples", write_rows(Path("triples.tsv"), triples))] == triples
    assert ask("--triples", write_rows(Path("none.tsv"), [])) == []
    assert "The closest: spouse_of" in refused("predict", "run", "--head", "7", "--relation", "Spouse")
    assert "Nothing is asked" in refused("predict", "run") and "--top" in refused(
        "predict", "run", "--head", "7", "--top", "0"
    )
    assert "does not exist" in refused("predict", "run", "--triples", "nowhere.tsv")


def test_neighbours_are_nearest_in_the_models_own_space(run):
    rows, period = run.model.entities.weight.detach().numpy(), run.model.period
    gaps = np.abs(rows - rows[run.graph.entities.index("007")]) % period
    order = np.minimum(gaps, period - gaps).sum(1).argsort()
    assert kgx.predict(run, neighbours="007", top=5).neighbour.tolist() == [run.graph.entities[n] for n in order[1:6]]


def test_names_stay_text_in_every_output(run, cli):
    write_rows(Path("triples.tsv"), [("=1+1", "child_of", "[red]x"), ("<b>&", "child_of", "nan")])
    table, csv, tsv = (
        cli("predict", "run", "--triples", "triples.tsv", "--format", form).out for form in ("table", "csv", "tsv")
    )
    assert "[red]x" in table and csv.replace(",", "\t") == tsv
    assert pd.read_csv(io.StringIO(csv), keep_default_na=False).values[:, ::2].tolist() == [
        ["'=1+1", "[red]x"],
        ["<b>&", "nan"],
    ]


def test_exports_load_in_their_real_readers(run, refused):
    kgx.export(run, "out")
    names, vectors = run.graph.entities, run.model.entities.weight.detach().numpy()
    arrays, frame = np.load("out/entities.npz"), pd.read_parquet("out/entities.parquet")
    assert (
        arrays["names"].tolist()
        == frame.name.tolist()
        == Path("out/entities.projector-names.txt").read_text("utf-8").splitlines()
        == names
    )
    for matrix in arrays["vectors"], np.stack(frame.vector), np.loadtxt("out/entities.projector.tsv", np.float32):
        assert (matrix == vectors).all()
    assert kgx.export(run, "out")  # its own files may be replaced
    write_rows(Path("mine/relations.npz"), [["precious"]])
    assert "did not write" in refused("export", "run", "--to", "mine") and [p.name for p in Path("mine").iterdir()] == [
        "relations.npz"
    ]
    size, *lines = (line.split(" ") for line in Path("out/entities.word2vec.txt").read_text("utf-8").splitlines())
    assert tuple(map(int, size)) == vectors.shape and lines[names.index("北京 市")][0] == "北京_市"
    assert (np.array([line[1:] for line in lines], np.float32) == vectors).all()


def test_gensim_reads_the_word2vec_export(run):
    reader = pytest.importorskip("gensim").models.KeyedVectors  # it has no wheel for Python 3.14
    words = reader.load_word2vec_format(kgx.export(run, "out", ["word2vec"])[0])
    assert (words.vectors == run.model.entities.weight.detach().numpy()).all()


def test_a_new_test_file_is_judged_in_the_runs_vocabulary(run, cli, refused):
    test = named(run.graph, "test")
    write_rows(Path("new.csv"), [*test[:6], ("stranger", "child_of", "7")], "\t")
    result = cli("eval", "run", "--test", "new.csv", "--format", "json")
    assert (
        json.loads(result.out)[0]["mr"] == kgx.evaluate(run).ranks.filtered[:, :6].mean()
        and "1 of 7 rows" in result.err
    )
    assert "that the run knows" in refused("eval", "run", "--test", write_rows(Path("none.tsv"), [("a", "b", "c")]))


def test_a_clustering_filters_its_own_test_facts_from_a_new_files_ranks():
    words = "model=map", "model.dim=2", "evaluator=ranking", "train.epochs=10"
    run = kgx.train(*words, dataset=FRAME, quiet=True)
    ranks = kgx.evaluate(run).ranks.filtered
    for n, fact in enumerate(named(run.graph, "test")):
        alone = kgx.evaluate(run, test=pd.DataFrame([fact], columns=FRAME.columns))
        assert alone.ranks.filtered[:, 0].tolist() == ranks[:, n].tolist()


def test_names_that_are_numbers_may_be_asked_for_as_numbers():
    run = kgx.train("train.max_steps=2", dataset=pd.DataFrame(FAMILY.triples), quiet=True)
    assert kgx.predict(run, head=0, relation=0).equals(kgx.predict(run, head="0", relation="0"))
    assert run.score(FAMILY.triples[:3].tolist()).tolist() == run.score(FAMILY.triples[:3].astype(str)).tolist()


def test_a_confidence_too_small_for_a_float_is_a_number_still():
    write_rows(Path("scored.tsv"), [(*fact, "1e-300" if n % 2 else 0.5) for n, fact in enumerate(FACTS)])
    assert {*load("scored.tsv").values["train"]} == {0, 0.5}


@pytest.mark.parametrize("extra", [[], ["model=btf", "model.dim=8", "train.epochs=60"], ["dataset=scored.tsv"]])
def test_a_refit_learns_the_held_out_facts_and_keeps_the_honest_figures(facts, refused, extra):
    write_rows(Path("scored.tsv"), [(*fact, 0.9) for fact in FACTS])
    words = "dataset=facts.tsv", *QUICK, *extra
    interrupt(20, *words, "train.refit=true", "out=broken")
    plain, refitted = kgx.train(*words), kgx.train(*words, "train.refit=true", "out=whole")
    assert refitted.test == plain.test and outcome(kgx.train(*words, "train.refit=true", "out=broken")) == outcome(
        refitted
    )
    assert refitted.score(FACTS).min() > plain.score(FACTS).min()
    assert "all its data" in refused("eval", "whole")


@pytest.mark.parametrize("model", ["mtranse", "complex", "transg"])
def test_a_warm_start_matches_by_name_and_is_never_tested_on_what_it_knew(facts, refused, model):
    old = kgx.train(*QUICK, "train.margin=3", dataset=facts, model=model, out="old", quiet=True)
    new_facts = [tuple(f"+{name}" if n != 1 else name for n, name in enumerate(fact)) for fact in FACTS] + [
        ("+7", "!new", "7")
    ]
    words = f"dataset={write_rows(Path('grown.tsv'), FACTS + new_facts)}", "train.warm_start=old"
    new = kgx.train(*words, "train.max_steps=1", "train.lr=1e-12", model=model, quiet=True)
    torch.testing.assert_close(new.score(FACTS), old.score(FACTS))
    assert not set(named(old.graph, "train")) & set(named(new.graph, "test") + named(new.graph, "valid"))
    assert f"Set model={model}" in refused("train", *words, "model=rotate")


def test_transr_may_start_from_transe(facts):
    old = kgx.train(*QUICK, dataset=facts, model="transe", out="old", quiet=True)
    words = "model=transr", "model.dim=16", "train.warm_start=old", "train.max_steps=1", "train.lr=1e-12"
    new = kgx.train(*words, dataset=facts, quiet=True)
    assert new.config.model.name == "transr" and new.score(FACTS) == pytest.approx(old.score(FACTS), abs=1e-4)


@pytest.mark.parametrize("false", [0, -1])
def test_link_prediction_takes_no_false_triple_for_a_fact(false):
    frame = FRAME.assign(label=[false if n % 3 == 0 else 1 for n in range(len(FRAME))])
    run = kgx.train("task=link_prediction", "train.epochs=2", "train.batch_size=16", dataset=frame, quiet=True)
    graph = run.task.graph
    assert run.task.steps(run.config, run.graph) == run.metrics["steps"]  # on which a search's budget rests
    assert sorted(fact for split in graph.splits for fact in named(graph, split)) == [
        fact for n, fact in enumerate(FACTS) if n % 3
    ]
    assert len(graph.negatives["test"]) > 0


@pytest.mark.parametrize("encoding", ["UTF8", "utf-16-le"])
def test_a_byte_order_mark_is_no_part_of_a_name(encoding):
    Path("facts.tsv").write_text("\ufeff" + "".join("\t".join(fact) + "\n" for fact in FACTS), encoding)
    assert load_data(compose_dataset({"dataset": "facts.tsv", "dataset.encoding": encoding})).entities == sorted(
        {name for fact in FACTS for name in fact[::2]}
    )


@pytest.mark.parametrize("data", ["facts.csv", "scored.csv", "pair", "traits.csv"])
def test_a_moved_run_needs_nothing_else_and_heeds_nothing_that_its_config_names(data, cli, monkeypatch):
    cli("data", "example", "examples")
    run = kgx.train(f"dataset=examples/{data}", "train.epochs=4", "out=run", quiet=True)
    question = [] if data == "pair" else ["--relation", run.graph.relations[0], "--known"]
    before = cli("predict", "run", *question, "--format", "json").out
    shutil.rmtree("examples")
    moved = Path(shutil.move("run", "elsewhere"))
    monkeypatch.setenv("SECRET", "hunter2")
    config = re.sub(r"(?m)^(  path|out): .*", r"\1: ../${oc.env:SECRET}", (moved / "config.yaml").read_text())
    (moved / "config.yaml").write_text(config.replace(f"name: {run.config.dataset.name}", "name: ${oc.env:SECRET}"))
    files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    evaluated = cli("eval", moved)
    assert cli("predict", moved, *question, "--format", "json").out == before != "[]\n"
    assert "oc.env" in evaluated.out and "hunter2" not in evaluated.out + evaluated.err
    assert files == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert cli("export", moved, "--to", "out").status == 0


def test_the_tutorials_run(cli):
    page = (Path(__file__).parents[1] / "docs/tutorials.md").read_text("utf-8")
    commands = [line for line in page.splitlines() if line.startswith("kgx ")]
    for command in commands:
        result = cli(*shlex.split(command)[1:])
        assert result.status == 0 and result.out.strip(), (command, result.err)
    assert len(commands) > 12 and kgx.load("runs/pair").test["f1"] > 0.8


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("kgx pre", "predict "),
        ("kgx train model=mtransh", "mtransh "),
        ("kgx sweep train.warm_", "train.warm_start="),
        ("kgx predict x --nei", "--neighbours "),
    ],
)
def test_completion(line, offered):
    script = (
        'eval "$(kgx completion bash)"; [[ $(complete -p kgx) =~ -C\\ \\\'(.*)\\\' ]] && ${BASH_REMATCH[1]} kgx "--x" y'
    )
    environment = os.environ | {"COMP_LINE": line, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert offered in subprocess.check_output(["bash", "-c", script], env=environment, text=True).splitlines()


def test_what_only_looks_like_a_header_or_an_id_is_kept():
    lonely = ("x", "once", "y")
    write_rows(Path("headed.tsv"), [("head", "relation", "tail"), lonely, *FACTS])
    assert lonely in named(load("headed.tsv"), "train")
    write_rows(Path("late.tsv"), [*FACTS[:30], ("kin", "relation", "is"), *FACTS[30:]])
    assert len(load("late.tsv", columns=[1, 2, 3]).triples) == len(FACTS) + 1
    write_rows(Path("set/train.txt"), (FAMILY.triples + 1).tolist())
    write_rows(Path("set/entity2id.txt"), [(n + 1, n) for n in range(len(FAMILY.entities))])
    assert "0" not in load("./set").entities
    assert kgx.resolve(dataset=pd.concat({"a": FRAME[:50], "b": FRAME[50:]})).task == "link_prediction"


def test_false_triples_and_confidences_are_never_dropped_quietly(refused):
    FRAME.assign(label=FRAME.index % 2 == 0).to_csv("labelled.csv", index=False)
    FRAME.assign(note="x", confidence_score=np.where(FRAME.index < 60, 1, 0.5)).to_csv("sorted.csv", index=False)
    assert {*load("labelled.csv").values["train"]} == {0, 1} and {*load("sorted.csv").values["train"]} == {0.5, 1}
    write_rows(Path("signed.tsv"), [(h, t, r, n % 2 * 2 - 1) for n, (h, r, t) in enumerate(FACTS)])
    assert {*load("signed.tsv", columns=[1, 3, 2]).values["train"]} == {-1, 1}
    FRAME.to_json("facts.jsonl", orient="records", lines=True)
    assert "does not read .jsonl" in refused("train", "dataset=facts.jsonl")
    assert "dataset.columns" in refused(
        "train", f"dataset={write_rows(Path('g.tsv'), [('source', 'target', 'weight'), ('a', 'b', 1)])}"
    )


def test_a_grown_graph_holds_out_mostly_what_it_did():
    facts = [(h, 0, t) for h, t in np.random.default_rng(0).integers(300, size=(12_000, 2)).tolist()]
    small, grown = (load(write_rows(Path(f"{n}.tsv"), facts[:n])) for n in (10_000, 12_000))
    before, after = ({*named(graph, "valid"), *named(graph, "test")} for graph in (small, grown))
    assert len(before & after) > 0.9 * len(before)


def test_facts_about_unseen_entities_are_kept_dropped_or_refused(refused):
    with (write_folder(Path("set"), FAMILY) / "test.txt").open("a") as file:
        file.write("ghost\tchild_of\tfamily0/0\n")
    assert load("./set").unseen("test") == 1 and load("./set", unseen="drop").digest == FAMILY.digest
    assert "0 valid and 1 test facts" in refused("train", "dataset=./set", "dataset.unseen=error")


def test_a_folder_without_a_validation_file_takes_one_from_train():
    (write_folder(Path("set"), FAMILY) / "valid.txt").unlink()
    graph = load("./set")
    assert named(graph, "test") == named(FAMILY, "test") and sorted(
        named(graph, "train") + named(graph, "valid")
    ) == sorted(named(FAMILY, "train"))
