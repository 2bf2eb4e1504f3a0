"""Any distance, taken to a key that has been projected as the query says: k + (a·k)·u.

The query's parts are its point and u. With TransH's hyperplanes a is −u, and with TransD's it is the key's second part.
The projected key is never stored: each pair sums a·k, and then its terms.
"""

import functools
from collections.abc import Callable
from typing import Any

from torch import Tensor

from kgx.kernels.comparisons import Comparison, Parts, Projection, Slopes
from kgx.kernels.jit import inlined


def _hyperplane(query: Parts, key: Parts) -> Tensor:
    return -query[1] * key[0]


def _hyperplane_slopes(query: Parts, key: Parts, point: Tensor, moved: Tensor, length: Tensor, by: Tensor) -> Slopes:
    """From the distance's slopes by the `point` and the `moved` key, a·k, and the summed slope `by` that."""
    return (point, moved * length - by * key[0]), (moved - by * query[1],)


def _dynamic(query: Parts, key: Parts) -> Tensor:
    return key[1] * key[0]


def _dynamic_slopes(query: Parts, key: Parts, point: Tensor, moved: Tensor, length: Tensor, by: Tensor) -> Slopes:
    return (point, moved * length), (moved + by * key[1], by * key[0])


def on_hyperplane(distance: Comparison) -> Comparison:
    term, slope, projection = _projected(distance.term, distance.slope, _hyperplane, _hyperplane_slopes)
    return Comparison(term, slope, (2, 1), period=distance.period, projection=projection)


def dynamically_mapped(distance: Comparison) -> Comparison:
    term, slope, projection = _projected(distance.term, distance.slope, _dynamic, _dynamic_slopes)
    return Comparison(term, slope, (2, 2), period=distance.period, projection=projection)


@functools.cache
def _projected(
    cost: Callable[..., Any], cost_slope: Callable[..., Any], along: Callable[..., Any], chained: Callable[..., Any]
) -> tuple[Callable[..., Any], Callable[..., Any], Projection]:
    for function in cost, cost_slope, chained:
        inlined(function)

    def term(query: Parts, key: Parts, given: Any) -> Tensor:
        return cost((query[0],), (key[0] + given[1] * query[1],), given[0])

    def by_length(query: Parts, key: Parts, given: Any) -> Tensor:
        return cost_slope((query[0],), (key[0] + given[1] * query[1],), given[0])[1][0] * query[1]

    def slope(query: Parts, key: Parts, given: Any) -> Slopes:
        slopes = cost_slope((query[0],), (key[0] + given[1] * query[1],), given[0])
        return chained(query, key, slopes[0][0], slopes[1][0], given[1], given[2])

    return term, slope, Projection(along, by_length)
