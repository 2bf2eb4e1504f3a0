"""The tables of `kgx data check`."""

from kgx.data.findings import findings, relation_rows, warnings_about
from kgx.data.graph import Graph
from kgx.data.sources import Data
from kgx.errors import UserError
from kgx.reports.formats import Table


def findings_table(data: Data) -> Table:
    found = findings(data)
    rows = [{"finding": each.what, "count": each.value, "share": each.share} for each in found]
    return Table(rows, {"share"}, note=" ".join(warnings_about(found)))


def relations_table(data: Data) -> Table:
    if not isinstance(data, Graph):
        raise UserError("--by relation is for one graph. Check each of a pair's files by itself.")
    return Table(relation_rows(data), note="An inverse has the reverse of at least 80% of a relation's training facts.")
