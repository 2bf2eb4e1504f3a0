"""Get benchmarks, look a dataset over, or write some example files.

kgx data get fb15k wn18rr            download them unless they are on disk, and print their folders
kgx data check ./my/facts.csv        sizes, degrees, kinds of relation, repeats and leaks
kgx data check wn18 --by relation
kgx data example examples/           small synthetic files for each task
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format
from kgx.errors import UserError
from kgx.files import user_path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["get", "check", "example"])
    parser.add_argument("words", nargs="+", metavar="NAME", help="datasets, and settings such as dataset.encoding=")
    parser.add_argument("--by", choices=["relation"], help="of check: a row a relation")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx.config.compose import compose_dataset
    from kgx.config.overrides import parse
    from kgx.config.tree import choose
    from kgx.data.examples import write_examples
    from kgx.data.sources import load_data, place_of
    from kgx.reports.terminal import show, showing_messages

    if arguments.action == "example":
        print(*write_examples(user_path(arguments.words[0])), sep="\n")
        return
    settings = parse(word for word in arguments.words if word.startswith(("dataset=", "dataset.")) and "=" in word)
    names = [word for word in arguments.words if word.partition("=")[0] not in settings] or [settings.get("dataset")]
    with showing_messages():
        if arguments.action == "get":
            for dataset in [compose_dataset(settings | {"dataset": choose("dataset", name)}) for name in names]:
                print(place_of(dataset).absolute())
            return
        if len(names) > 1:
            raise UserError("kgx data check takes one dataset at a time.")
        data = load_data(compose_dataset(settings | {"dataset": names[0]}))

    from kgx.reports.checks import findings_table, relations_table

    show(relations_table(data) if arguments.by else findings_table(data), arguments.format)
