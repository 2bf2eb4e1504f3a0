"""Ask a finished run, by name. Higher scores are more plausible, and known facts are left out.

kgx predict runs/mine --head aspirin --relation treats    the best tails; any one of the three may be left out
kgx predict runs/mine --relation treats --top 100         a relation's most plausible missing facts
kgx predict runs/mine --queries queries.csv               a query a row, with ? for what is asked
kgx predict runs/mine --triples candidates.tsv            a score for each row, in order
kgx predict runs/mine --neighbours aspirin                the nearest entities
kgx predict runs/pair                                     of an alignment: the new links, with their confidence
kgx predict runs/pair --head Paris --explain              the best counterparts, and what carried each
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_run


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("--head", "--source", metavar="NAME", help="of an alignment, an entity of the first graph")
    parser.add_argument("--relation", metavar="NAME")
    parser.add_argument("--tail", "--target", metavar="NAME", help="of an alignment, an entity of the second graph")
    parser.add_argument("--queries", metavar="FILE")
    parser.add_argument("--triples", metavar="FILE")
    parser.add_argument("--neighbours", "--neighbors", metavar="NAME")
    parser.add_argument("--top", type=int, metavar="N", help="answers to each query (default: 10)")
    parser.add_argument("--candidates", metavar="FILE", help="the only answers allowed, a name a line")
    parser.add_argument("--known", action="store_true", help="let known facts or links be answers too")
    parser.add_argument("--uncertainty", action="store_true", help="of a confidence: its deviation under MC dropout")
    parser.add_argument("--explain", action="store_true", help="of a link: the evidence that carried it")
    parser.add_argument("--encoding", default="utf-8", help="of the files (default: %(default)s)")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx import api
    from kgx.reports.answers import answers_table
    from kgx.reports.terminal import say, show, showing_messages

    question = vars(arguments)
    stored, form = api.load(question.pop("run"), question.pop("trust")), question.pop("format")
    with showing_messages():
        table = answers_table(stored, **question)
    show(table, form)
    if not table.rows:
        say("There are no answers.")
