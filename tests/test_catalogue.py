"""Finding and downloading benchmarks, against a server on loopback."""

import hashlib
import os
import shutil
import socket
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import write_folder

import kgx
from kgx.config.compose import compose, compose_dataset
from kgx.config.overrides import parse
from kgx.config.tree import options
from kgx.data.catalogue import locate
from kgx.data.sources import load_data, place_of


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        content = source.read()
        output.write(content[: len(content) // 2] if self.server.cuts_off else content)

    def log_message(self, *arguments):
        self.server.requests += 1


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    files = write_folder(tmp_path / "site" / "set")
    shutil.make_archive(tmp_path / "site" / "set", "zip", tmp_path / "site", "set")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as running:
        running.cuts_off, running.requests, running.files = False, 0, files
        running.url = f"dataset.download.url=http://127.0.0.1:{running.server_port}/set"
        running.sums = [
            f"dataset.download.files.{f.name}=md5:{hashlib.md5(f.read_bytes()).hexdigest()}" for f in files.iterdir()
        ]
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize(("name", "suffix"), [("umls", ""), ("fb15k", ".zip")])
def test_a_dataset_is_downloaded_once(cli, server, name, suffix):
    first = cli("data", "get", name.upper(), server.url + suffix, *server.sums)
    assert first.out.strip() == os.path.join(os.environ["KGX_DATA"], name)  # noqa: PTH118
    assert contents(first.out.strip()) == contents(server.files)
    requests = server.requests
    assert cli("data", "get", name, server.url + suffix).out == first.out and server.requests == requests


def test_training_downloads_what_it_needs(cli, server):
    assert cli("train", "dataset=umls", "train.epochs=1", server.url, *server.sums).status == 0


def test_files_in_subfolders_and_git_ids(cli, server):
    content = b"nested"
    (server.files / "inner").mkdir()
    (server.files / "inner/names.json").write_bytes(content)
    git_id = subprocess.check_output(["git", "hash-object", "--stdin"], input=content).decode().strip()
    settings = {"dataset.download.files.inner/names.json": f"git:{git_id}", "dataset.folder": "sets/umls"}
    dataset = compose_dataset({"dataset": "umls"} | parse([server.url, *server.sums]) | settings)
    assert (place_of(dataset) / "inner/names.json").read_bytes() == content and locate("SETS/umls") == place_of(dataset)


@pytest.mark.parametrize(("name", "suffix"), [("umls", ""), ("fb15k", ".zip")])
@pytest.mark.parametrize("fault", ["checksum", "connection failed", "404"])
def test_a_failed_download_leaves_nothing(refused, server, name, suffix, fault):
    server.cuts_off = fault == "connection failed"
    sums = server.sums[:2] if fault == "checksum" else server.sums
    assert fault in refused("data", "get", name, server.url + "x" * (fault == "404") + suffix, *sums)
    assert [path.name for path in Path(os.environ["KGX_DATA"]).iterdir() if path.suffix != ".lock"] == []


def test_with_no_network_the_message_says_which_files_to_put_where(refused, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = refused("train", "dataset=wn18rr", f"dataset.download.url=http://127.0.0.1:{closed.getsockname()[1]}")
    assert "train.txt, valid.txt, test.txt" in message and f"{os.environ['KGX_DATA']}/wn18rr" in message


def test_a_read_only_kgx_data_is_searched_but_not_written(cli, server, monkeypatch):
    root = write_folder(Path(os.environ["KGX_DATA"]) / "Kinships").parent
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != root and access(path, mode))  # root may write anywhere
    Path("data").mkdir()
    assert cli("data", "get", "kinships", server.url).out.strip() == str(root / "Kinships")
    assert cli("data", "get", "umls", server.url, *server.sums).out.strip() == str(Path("data/umls").absolute())


def test_the_catalogue(cli):
    assert {"fb15k", "fb15k-237", "wn18", "wn18rr", "umls", "kinships", "codex-s"} < set(options("dataset"))
    write_folder(Path(os.environ["KGX_DATA"]) / "umls")
    lines = {line.split()[0]: line for line in cli("list").out.splitlines()}
    assert "on disk" in lines["dataset=umls"] and "to download" in lines["dataset=wn18"]
    assert "wn18rr" in lines["model=mtranse"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sizes", "unseen"),
    [
        ("fb15k", (14_951, 1_345, 483_142), 0),
        ("fb15k-237", (14_541, 237, 272_115), 28),
        ("wn18", (40_943, 18, 141_442), 0),
        ("wn18rr", (40_943, 11, 86_835), 210),
        ("umls", (135, 46, 5_216), 0),
        ("kinships", (104, 25, 8_544), 0),
        ("codex-s", (2_034, 42, 32_888), 0),
    ],
)
def test_real_benchmarks_have_their_published_sizes(name, sizes, unseen):
    if not Path(os.environ.get("KGX_DATA", "-"), name).is_dir():
        pytest.skip(f"{name} is not under KGX_DATA")
    graph = load_data(compose({"dataset": name}).dataset)
    assert compose({"dataset": name}).model.name == kgx.resolve(dataset=locate(name)).model.name
    assert (len(graph.entities), len(graph.relations), len(graph.splits["train"])) == sizes
    assert graph.unseen("test") == unseen
