"""Answering questions about a graph by name, from a model that scores triples."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from kgx.data.graph import Graph
from kgx.errors import UserError
from kgx.evaluation.ranking import queries_at_a_time
from kgx.kernels.chunks import in_parts
from kgx.kernels.known import KnownAnswers
from kgx.kernels.queries import Queries
from kgx.tasks.base import Row
from kgx.tasks.questions import Ids, Question

_TOP = 10
_MOST_PAIRS = 5 * 10**10  # in a search of a whole relation
_HEAD, _RELATION, _TAIL = range(3)

Found = tuple[Tensor, Tensor, Tensor]
"""For each answer: which pattern it answers, its triple and its score."""


@dataclass
class Answers:
    graph: Graph
    device: torch.device
    score_triples: Callable[[Tensor], Tensor]
    score_all: Callable[[Queries], Tensor]
    columns: Callable[[Tensor, Tensor, Question], dict[str, Tensor]]  # what to show for triples and their scores
    ends: list[Tensor] | None = None  # if only some entities can be heads and the others tails, those two

    @cached_property
    def entities(self) -> Ids:
        return Ids("entity", self.graph.entities)

    @cached_property
    def relations(self) -> Ids:
        return Ids("relation", self.graph.relations)

    @cached_property
    def _known(self) -> KnownAnswers:
        return KnownAnswers(
            torch.from_numpy(self.graph.triples).to(self.device), len(self.entities), len(self.relations)
        )

    @torch.no_grad()
    def __call__(self, question: Question) -> list[Row]:
        """Each pattern's answers, best first, in the order of the patterns."""
        vocabularies = self.entities, self.relations, self.entities
        patterns = [
            [-1 if name is None else ids[name] for name, ids in zip(pattern, vocabularies, strict=True)]
            for pattern in question.patterns
        ]
        kinds = defaultdict(list)
        for n, pattern in enumerate(patterns):
            kinds[tuple(place for place in range(3) if pattern[place] < 0)].append(n)
        asked = torch.tensor(patterns, device=self.device)
        found = []
        for blanks, members in kinds.items():
            numbers = torch.tensor(members, device=self.device)
            found += [(numbers[which], *rest) for which, *rest in self._answer(asked[numbers], blanks, question)]
        if not found:
            return []
        numbers, triples, scores = map(torch.cat, zip(*found, strict=True))
        order = numbers.argsort(stable=True)
        triples, entities, relations = triples[order], self.graph.entities, self.graph.relations
        columns = {key: values.tolist() for key, values in self.columns(triples, scores[order], question).items()}
        return [
            {"head": entities[h], "relation": relations[r], "tail": entities[t]}
            | dict(zip(columns, shown, strict=True))
            for (h, r, t), *shown in zip(triples.tolist(), *columns.values(), strict=True)
        ]

    def neighbours(self, question: Question, similarities: Callable[[Tensor], Tensor]) -> list[Row]:
        rows, names = [], self.graph.entities
        for name in question.neighbours:
            scores = similarities(torch.tensor([self.entities[name]], device=self.device))
            scores[0, self.entities[name]] = -torch.inf
            _, ids, values = _best(scores + self._barred(question, self.entities), question.top or _TOP)
            rows += [
                {"entity": name, "neighbour": names[n], "score": s} for n, s in zip(ids, values.tolist(), strict=True)
            ]
        return rows

    def _answer(self, patterns: Tensor, blanks: tuple[int, ...], question: Question) -> Iterator[Found]:
        if not blanks:
            scores = in_parts(self.score_triples, patterns)
            yield torch.arange(len(patterns), device=self.device), patterns, scores
        elif len(blanks) == 1:
            yield from self._fill(patterns, blanks[0], question)
        elif len(blanks) == 2:
            for n, pattern in enumerate(patterns):
                triples, scores = self._search(pattern, blanks, question)
                yield torch.full_like(triples[:, 0], n), triples, scores
        else:
            raise UserError("A query needs at least one of a head, a relation and a tail.")

    def _fill(self, patterns: Tensor, blank: int, question: Question, loops: bool = True) -> Iterator[Found]:
        """The best answers for one blank."""
        ids = self.relations if blank == _RELATION else self.entities
        barred, chunk = self._barred(question, ids), queries_at_a_time(len(ids), 64)
        for n, part in enumerate(patterns.split(1 if blank == _RELATION else chunk)):
            if blank == _RELATION:
                triples = part.repeat(len(ids), 1)
                triples[:, 1] = torch.arange(len(ids), device=self.device)
                scores, queries = self.score_triples(triples)[None], Queries.of(triples, len(triples))
                if not question.known:
                    scores[self._known.contains(self._known.spans(queries), triples[:, 2:]).T] = -torch.inf
            else:
                queries = Queries.of(part, len(part) * (blank == _TAIL))
                scores = self.score_all(queries)
                if not question.known:
                    scores[self._known.listed(self._known.spans(queries))] = -torch.inf
                if self.ends:
                    scores[:, self.ends[blank == _HEAD]] = -torch.inf
                    scores[torch.isin(queries.anchors, self.ends[blank == _TAIL])] = -torch.inf
                if not loops:
                    scores.scatter_(1, queries.anchors[:, None], -torch.inf)
            rows, answers, values = _best(scores.add_(barred), question.top or _TOP)
            triples = part[rows]
            triples[:, blank] = answers
            yield rows + n * (1 if blank == _RELATION else chunk), triples, values

    def _search(self, pattern: Tensor, blanks: tuple[int, ...], question: Question) -> tuple[Tensor, Tensor]:
        """The best facts of one relation, or about one entity. Unless the graph has such facts, none is a loop."""
        varied = _RELATION if _RELATION in blanks else _HEAD
        count = len(self.relations if varied == _RELATION else self.entities)
        if count * len(self.entities) > _MOST_PAIRS:
            raise UserError(f"That means scoring more than {_MOST_PAIRS:,} triples. List the heads in --queries.")
        patterns = pattern.repeat(count, 1)
        patterns[:, varied] = torch.arange(count, device=self.device)
        facts = self.graph.triples
        loops = facts[facts[:, 0] == facts[:, 2], 1]
        has_loops = int(pattern[1]) in loops if varied == _HEAD else len(loops) > 0
        filled = self._fill(patterns, sum(blanks) - varied, question, has_loops)
        _, triples, scores = map(torch.cat, zip(*filled, strict=True))
        best = scores.argsort(descending=True, stable=True)[: question.top or _TOP]
        return triples[best], scores[best]

    def _barred(self, question: Question, ids: Ids) -> Tensor:
        """What to add to the scores: −∞ for each answer that is not a candidate."""
        barred = torch.full((len(ids),), 0 if question.candidates is None else -torch.inf, device=self.device)
        barred[[ids[name] for name in question.candidates or ()]] = 0
        return barred


def _best(scores: Tensor, top: int) -> tuple[Tensor, Tensor, Tensor]:
    """The row, the column and the score of each row's best entries above −∞."""
    values, columns = scores.topk(min(top, scores.shape[1]))
    allowed = values > -torch.inf
    return allowed.nonzero()[:, 0], columns[allowed], values[allowed]
