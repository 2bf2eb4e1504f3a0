import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import TINY, write_folder
from hypothesis import given
from hypothesis import strategies as st

import kgx
from kgx.data.family import family_graph
from kgx.data.graph import Graph
from kgx.reports.formats import Table, to_csv, to_latex, to_markdown
from kgx.reports.terminal import show

AWKWARD = ["<img src=x onerror=alert(1)>", "=1+1", r"a_b & 50% \input{x} $#^~", "[bold]x|y*", "北京\x1b[2J"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    root, plain = tmp_path_factory.mktemp("report"), family_graph(12, 0)
    folder = write_folder(root / "<i>$a_b$", Graph(plain.entities, AWKWARD, plain.splits))
    grid = "model.dim=8,16", "train.margin=3,6,12", "train.temperature=0.5,1"
    return kgx.sweep("train.epochs=20", *grid, dataset=folder, out=root / "grid", quiet=True)


def test_a_report_of_a_sweep_has_the_sweeps_table(cli, sweep):
    result = cli("report", sweep.path, "--to", "report")
    assert result.status == 0 and "kgx train" in result.out
    for name in "results.csv", "results.md", "results.tex":
        assert Path("report", name).read_bytes() == (sweep.path / name).read_bytes()


def test_a_report_takes_what_a_shells_star_gives(cli, refused):
    for seed, dim in (0, 8), (1, 8), (0, 16):
        kgx.train(*TINY, f"model.dim={dim}", seed=seed, quiet=True)
    shutil.copytree(next(Path("outputs").iterdir()), "outputs/copy")
    Path("outputs/README.md").touch()
    table = json.loads(cli("report", *Path("outputs").iterdir(), "--format=json").out)
    assert sorted((row["model.dim"], row["seeds"]) for row in table) == [(8, 2), (16, 1)]
    assert "train.lr" not in table[0] and Path("outputs/report/report.html").exists()
    assert "There are no runs" in refused("report", "outputs/report")


def test_rows_with_other_data_or_another_protocol_are_never_pooled(cli):
    kgx.train(*TINY, seed=0, out="runs/a", quiet=True)
    kgx.train(*TINY, "dataset.synthetic.seed=1", seed=1, out="runs/b", quiet=True)
    metrics = kgx.train(*TINY, seed=2, out="runs/c", quiet=True).path / "metrics.json"
    metrics.write_text(metrics.read_text().replace("mean rank", "best rank"))
    result = cli("report", "runs")
    assert "±" not in result.out and result.out.count("Best mtranse on family") == 3
    assert kgx.report("runs")["dataset"].nunique() == 3


def test_the_winner_is_chosen_on_validation_not_on_test():
    for dim, valid, test in (4, 0.2, 0.9), (8, 0.3, 0.1):
        run = kgx.train(*TINY, f"model.dim={dim}", quiet=True)
        run.valid["mrr"], run.test["mrr"] = valid, test
        (run.path / "metrics.json").write_text(json.dumps(run.metrics))
    assert kgx.report("outputs", to="report").query("best")["model.dim"].tolist() == [8]
    latex = Path("report/results.tex").read_text()
    assert r"\textbf{0.3000}" in latex and r"\textbf{0.9000}" in latex and r"\textbf{0.2000}" not in latex


def test_a_damaged_run_is_a_row():
    runs = [kgx.train(*TINY, {"model.dim": dim}, quiet=True) for dim in (4, 8)]
    (runs[0].path / "metrics.json").write_text("")
    assert kgx.report(*runs)["status"].tolist() == ["finished", "failed"]


def test_names_stay_text_in_a_terminal_a_spreadsheet_and_markdown(capsys):
    table = Table([{"name": name, "x": -1} for name in AWKWARD])
    show(table)
    shown = capsys.readouterr().out
    assert "[bold]x|y*" in shown and "\x1b" not in shown and r"北京\x1b[2J" in shown
    assert list(csv.reader(io.StringIO(to_csv(table))))[2] == ["'=1+1", "-1"]
    assert "<img" not in to_markdown(table)


@given(st.text(st.characters(exclude_categories=["Cs", "Z"]) | st.sampled_from(list("|*_`[]<>&\\!#~ ")), max_size=12))
def test_markdown_renders_any_name_as_its_text(name):
    from markdown_it import MarkdownIt

    table = Table([{"name": f"a{name}b", "x": 1}])
    cells = [token for token in MarkdownIt("js-default").parse(to_markdown(table)) if token.type == "inline"]
    assert len(cells) == 4 and [(c.type, c.content) for c in cells[2].children] == [
        ("text", table.text(table.rows[0], "name"))
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_compile(sweep):
    names = Table([{"name": name, "x": 0.5, "x_std": 0.1} for name in AWKWARD[:4]], {"x"}, bold={(0, "x")})
    body = to_latex(names) + (sweep.path / "results.tex").read_text("utf-8")
    Path("paper.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}"
    )
    compiled = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert compiled.returncode == 0, compiled.stdout.decode()


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-quic"]).new_page(offline=True)


def test_the_page_in_a_browser(sweep, page):
    kgx.report(sweep.path, to="report")
    events = []
    for kind in "request", "pageerror", "dialog", "console":
        page.on(kind, lambda event: events.append(event))
    page.goto(Path("report/report.html").absolute().as_uri())
    assert [event.url for event in events] == [page.url]

    assert page.locator("h2").inner_text() == "mtranse on <i>$a_b$"
    assert page.locator(".curves svg").bounding_box()["height"] > 200 and page.locator(".effects svg").count() == 3
    assert page.locator(".heat").count() == 3
    cells = page.locator(".heat").first.locator("td[style]").all_inner_texts()
    assert cells == [f"{score:.4f}" for score in sweep.table.groupby(["model.dim", "train.margin"])["valid_mrr"].max()]
    assert set(page.locator(".by-relation td:first-child").all_inner_texts()) >= set(AWKWARD[:4])
    assert page.locator("img, i").count() == 0

    results = page.locator(".results").first
    results.get_by_role("button", name="train.margin").click()
    assert results.locator("tbody td:nth-child(4)").all_inner_texts() == ["12"] * 4 + ["6"] * 4 + ["3"] * 4


def test_the_page_of_a_search_over_ranges(page):
    pytest.importorskip("optuna")
    ranges = "train.lr=tag(log,interval(1e-4,1))", "train.margin=interval(1,9)", "train.loss=margin,softplus"
    kgx.report(kgx.sweep(*TINY, "search=tpe", "search.trials=12", *ranges, quiet=True).path, to="report")
    page.goto(Path("report/report.html").absolute().as_uri())
    assert page.locator(".effects svg").count() == 3 and page.locator(".heat").first.locator("tr").count() == 6


def test_the_page_of_a_halving_search_compares_its_first_round(page):
    sweep = kgx.sweep(*TINY, "search=halving", "model.dim=8,16", "train.margin=3,6", "train.epochs=40", quiet=True)
    kgx.report(sweep.path, to="report")
    page.goto(Path("report/report.html").absolute().as_uri())
    first = sweep.table.dropna(subset="train.max_steps").sort_values(["model.dim", "train.margin"])
    assert page.locator(".heat td[style]").all_inner_texts() == [f"{score:.4f}" for score in first["valid_mrr"]]
