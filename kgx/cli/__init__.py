"""The `kgx` command. Each verb is a module with `configure(parser)` and `run(arguments)`, imported when called."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from kgx.errors import KgxError, UserError, suggest
from kgx.version import VERSION

VERBS = {
    "train": ("train", "train a model, evaluate it, and print its results"),
    "eval": ("evaluate", "evaluate a finished run again"),
    "predict": ("predict", "ask a finished run for missing facts, scores or links"),
    "export": ("export", "write a run's vectors or links, with their names"),
    "sweep": ("sweep", "train a grid of settings, and rank them on validation"),
    "reproduce": ("reproduce", "run a paper's table, and print published beside measured"),
    "report": ("report", "turn runs or sweeps into tables and a web page"),
    "list": ("listing", "show the datasets, models, recipes and tables"),
    "data": ("data", "download benchmarks, check a dataset, or write example files"),
    "completion": ("completion", "print the line that sets up Tab completion in a shell"),
}
_HELP = f"""usage: kgx VERB [key=value ...]

A fast experiment runner for knowledge-graph embeddings.

{chr(10).join(f"  {verb:12}{summary}" for verb, (_, summary) in VERBS.items())}

examples:
  kgx train dataset=./facts.csv out=runs/mine
  kgx train dataset=wn18rr model=mtranse
  kgx eval runs/mine evaluator.split=valid
  kgx predict runs/mine --head aspirin --relation treats
  kgx sweep dataset=umls model=mtranse model.dim=64,128 train.margin=6,9
  kgx reproduce mtranse-wn18rr

`kgx VERB --help` says more, and `kgx train --show` prints every setting."""

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _dispatch(words: Sequence[str]) -> int:
    if not words or words[0] in ("-h", "--help", "help", "--version"):
        print(f"kgx {VERSION}" if "--version" in words else _HELP)
        return 0
    if words[0] not in VERBS:
        raise UserError(f"Unknown verb {words[0]!r}. {suggest(words[0], VERBS)}")
    parser = parser_of(words[0])
    arguments = (parser.parse_args if words[0] == "completion" else parser.parse_intermixed_args)(words[1:])
    if folder := getattr(arguments, "config_dir", None):
        os.environ["KGX_CONF"] = os.pathsep.join(filter(None, [folder, os.environ.get("KGX_CONF")]))
    return _module(words[0]).run(arguments) or 0


def _module(verb: str) -> ModuleType:
    return import_module(f"{__name__}.{VERBS[verb][0]}")


def parser_of(verb: str) -> argparse.ArgumentParser:
    parser = _Parser(
        f"kgx {verb}", description=_module(verb).__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    _module(verb).configure(parser)
    if verb in ("train", "sweep", "reproduce", "list"):
        parser.add_argument("--config-dir", metavar="FOLDER", help="a folder of your own models, datasets or recipes")
    return parser


def _fail(message: str, status: int) -> int:
    from kgx.reports.terminal import say

    say(message, "red")
    return status


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C, a polite kill and a hang-up all raise KeyboardInterrupt, so that workers and cluster jobs stop too."""
    received = []

    def interrupt(number: int, frame: object) -> NoReturn:
        received.append(number)
        raise KeyboardInterrupt

    stops = (stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP"))
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]  # as under nohup
    previous = {stop: signal.signal(stop, interrupt) for stop in heeded}
    try:
        yield
    except Exception as error:
        if received:  # compiled libraries turn an interrupt that reaches them into an error of their own
            raise KeyboardInterrupt from error
        raise
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which would print its uncollected objects as leaks
        gc.freeze()


def main(words: Sequence[str] | None = None) -> int:
    # OpenMP's threads otherwise spin so long between operations that two commands at once run ten times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    if words is None:  # the process is kgx's own. Searching torch's modules for cycles would cost it most of a second.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(_skip_last_collection)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _interruptible():
            return _dispatch(sys.argv[1:] if words is None else words)
    except KgxError as error:
        return _fail(f"kgx: {error}", error.exit_status)
    except KeyboardInterrupt:
        return _fail("kgx: Interrupted. Repeat the command to continue.", 130)
    except BrokenPipeError:  # as in `kgx list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        mistake = isinstance(error, PermissionError | NotADirectoryError | FileExistsError)
        return _fail(f"kgx: {error}", 2 if mistake else 1)
