import csv
import io
import subprocess
import sys

import pytest
from conftest import write_folder
from hypothesis import given
from hypothesis import strategies as st

from kgx.config.dataset import DatasetConfig
from kgx.data.family import family_graph
from kgx.data.readers import read_graph
from kgx.data.tables import FACTS as SHAPE
from kgx.data.tables import Records
from kgx.errors import UserError

FACTS = [("007", "is", "7"), ("NA", "is not", "null"), ("北京", "in", "São Paulo"), ("nan", "is", "None")]
CLEAN = "".join("\t".join(fact) + "\n" for fact in FACTS)


def read_facts(file, encoding="utf-8", columns=None):
    return [record[:3] for record in Records(file, SHAPE, encoding, columns)]


def read_folder(folder, **settings):
    return read_graph(folder, DatasetConfig(name="mine", **settings))


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "facts.txt").write_bytes(text.encode(encoding))
    return read_facts(tmp_path / "facts.txt")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\t\t\n \n"),
        CLEAN.replace("\t", " \t ").replace("\n", "\t\n"),
        *(CLEAN.replace("\t", separator) for separator in (",", ";", "|", ", ")),
        "Head\tRELATION\ttail\n" + CLEAN,
        "My graph\n\nsubject,predicate,object\n" + CLEAN.replace("\t", ","),
        "Facts of May 2026\nhead_id;relation;Tail Entity\n" + CLEAN.replace("\t", ";"),
        "head\ttail\trelation\n" + "".join(f"{h}\t{t}\t{r}\n" for h, r, t in FACTS),
        "drug\trelation\tdisease\n" + CLEAN.replace("NA", "drug\trelation\tdisease\nNA"),
        ",head,relation,tail\n" + "".join(f"{n},{','.join(fact)}\n" for n, fact in enumerate(FACTS)),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_facts(tmp_path, text):
    assert read(tmp_path, text) == FACTS


def test_quotes_are_data_in_tsv_and_syntax_in_csv(tmp_path):
    assert read(tmp_path, '"Heroes"\tby\tBowie\n"a\tb, c\td\n') == [('"Heroes"', "by", "Bowie"), ('"a', "b, c", "d")]
    assert read(tmp_path, '"Paris, TX",in,"the ""US"""\n') == [("Paris, TX", "in", 'the "US"')]


def test_a_fact_that_reads_like_a_header_is_kept_if_its_relation_is_in_use(tmp_path):
    assert read(tmp_path, "s r t\nt r u\n") == [("s", "r", "t"), ("t", "r", "u")]


def test_spaces_separate_when_nothing_else_does(tmp_path):
    assert read(tmp_path, "a  r b\nc r d \n") == [("a", "r", "b"), ("c", "r", "d")]


names = (
    st.text(st.characters(exclude_categories=["C", "Z"]) | st.just(" "), min_size=1, max_size=8)
    .map(str.strip)
    .filter(bool)
)


@given(st.lists(st.tuples(names, names, names), min_size=1, max_size=8), st.sampled_from("\t,;"))
def test_any_names_survive_under_a_header(tmp_path, facts, separator):
    text = io.StringIO()
    quoting = {"quoting": csv.QUOTE_NONE, "quotechar": None} if separator == "\t" else {}
    csv.writer(text, delimiter=separator, **quoting).writerows([("head", "relation", "tail"), *facts])
    assert read(tmp_path, text.getvalue()) == facts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\na\tb\n", "line 6: .* 2 filled"),
        (CLEAN + "a\t\tc\n", "line 5: .* 2 filled"),
        (CLEAN + "a\tb\tc\t-1\n", "line 5: .* 4 filled"),
        ("head\trelation\ttail\n" + CLEAN + "a\n", "line 6"),
        (CLEAN + "head\trelation\ttail\n" + CLEAN, "line 5: this looks like a header"),
        ('a,r,b\na,r,"12 inch\nc,r,d\ne,r,f\n', "line 2: a quote opens"),
        ("<a> <r> <b> .\n", "line 1: .* 4 filled"),
        ("483142\n" + CLEAN, "line 1"),
        (CLEAN + "a\tb\t" + "c" * 200_000, "line 5: field larger"),
    ],
    ids=["short", "empty", "long", "after a header", "late header", "open quote", "n-triples", "count", "huge"],
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, text, message):
    with pytest.raises(UserError, match=f"facts.txt, {message}"):
        read(tmp_path, text)


def test_another_encoding_is_refused_until_it_is_named(tmp_path):
    with pytest.raises(UserError, match=r"dataset\.encoding"):
        read(tmp_path, CLEAN, "utf-16")
    assert list(read_facts(tmp_path / "facts.txt", "utf-16")) == FACTS
    with pytest.raises(UserError, match="no text encoding called 'utf-9'"):
        list(read_facts(tmp_path / "facts.txt", "utf-9"))


def test_a_folder_gives_its_graph_whatever_its_files_are_called(tmp_path):
    folder = write_folder(tmp_path / "graph", separator=";")
    (folder / "valid.txt").rename(folder / "Dev.CSV")
    assert read_folder(folder).digest == family_graph(4, 0).digest != family_graph(4, 1).digest


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "train.txt").unlink(), "no train file"),
        (lambda folder: (folder / "test.txt").write_text("\n"), "test.txt holds no facts"),
        (lambda folder: (folder / "train.csv").write_text("a,b,c"), "both train.csv and train.txt"),
    ],
)
def test_an_ambiguous_or_incomplete_folder_is_refused(tmp_path, spoil, message):
    spoil(write_folder(tmp_path / "graph"))
    with pytest.raises(UserError, match=message):
        read_folder(tmp_path / "graph")


def test_the_family_graph_has_the_patterns_it_promises():
    graph = family_graph(10, 0)
    pairs = {name: {(h, t) for h, r, t in graph.triples.tolist() if r == n} for n, name in enumerate(graph.relations)}
    for relation, inverse in ("spouse_of", "spouse_of"), ("sibling_of", "sibling_of"), ("parent_of", "child_of"):
        assert pairs[relation] == {(t, h) for h, t in pairs[inverse]}
    assert pairs["grandparent_of"] == {(a, d) for a, b in pairs["parent_of"] for c, d in pairs["parent_of"] if b == c}
    assert sum(map(len, pairs.values())) == len(graph.triples)


def test_the_family_graph_is_the_same_in_another_process():
    code = "from kgx.data.family import family_graph; print(family_graph(5, 3).digest)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == family_graph(5, 3).digest
