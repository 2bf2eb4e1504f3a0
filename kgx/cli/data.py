"""Download benchmarks, unless they are on disk already, and print their folders.

kgx data get fb15k wn18rr
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["get"])
    parser.add_argument("words", nargs="+", metavar="NAME", help="datasets, and settings such as dataset.download.url=")


def run(arguments: Namespace) -> None:
    from kgx.config.compose import choose, compose_dataset
    from kgx.config.overrides import parse
    from kgx.data.sources import place_of
    from kgx.reports.terminal import showing_messages

    settings = parse(word for word in arguments.words if "=" in word)
    names = [word for word in arguments.words if "=" not in word] or [settings.get("dataset", "")]
    datasets = [compose_dataset(settings | {"dataset": choose("dataset", name)}) for name in names]
    with showing_messages():
        for dataset in datasets:
            print(place_of(dataset).absolute())
