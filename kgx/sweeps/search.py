"""Which trials a sweep runs: all of a grid, those that survive halving, or those that Optuna picks.

A search is a pure function of its settings and of the scores so far. Repeating an interrupted one therefore asks for
the same trials again, finds them finished, and goes on from there.
"""

import heapq
import math
from collections.abc import Callable
from typing import Any, Protocol

from kgx.config.evaluators import higher_is_better
from kgx.config.overrides import Choices, Interval, Settings, flatten
from kgx.config.sweep import GridSearch, HalvingSearch, SweepConfig, TpeSearch
from kgx.errors import UserError, require
from kgx.reports.results import Result
from kgx.runs.request import Request
from kgx.sweeps.plan import Planner, combinations, contests

RunTrials = Callable[[list[Request]], list[Result]]


class Search(Protocol):
    """Building one validates all that it may run."""

    planned: list[Request]  # the trials that are known before any result

    def run(self, run_trials: RunTrials) -> None: ...


def build_search(config: SweepConfig, planner: Planner) -> Search:
    if isinstance(config.search, TpeSearch):
        return Tpe(config.search, config.space, planner)
    for key, value in config.space.items():
        if isinstance(value, Interval):
            raise UserError(f"{key} is an interval, which needs search=tpe. For a grid, list values or use range().")
    return (
        Grid(planner.requests(combinations(config.space)))
        if isinstance(config.search, GridSearch)
        else Halving(config.search, config.space, planner)
    )


class Grid:
    def __init__(self, planned: list[Request]) -> None:
        self.planned = planned

    def run(self, run_trials: RunTrials) -> None:
        run_trials(self.planned)


class _Adaptive:
    """A candidate is a value for every key but the seed. Its score is its mean on validation over the seeds."""

    def __init__(self, space: Settings, planner: Planner) -> None:
        self.planner = planner
        self.seeds = {key: value for key, value in space.items() if key == "seed"}
        self.contests = contests({key: value for key, value in space.items() if key != "seed"})

    def _requests(self, candidate: Settings) -> list[Request]:
        return self.planner.requests([candidate | seed for seed in combinations(self.seeds)])

    def _scores(self, candidates: list[Settings], run_trials: RunTrials) -> list[float | None]:
        """Higher is better, and a candidate with a failed run has none."""
        trials = [self._requests(candidate) for candidate in candidates]
        metric = trials[0][0].config.train.metric
        results = {result.folder: result for result in run_trials([trial for group in trials for trial in group])}
        scores: list[float | None] = []
        for group in trials:
            values = [metrics["valid"][metric] for trial in group if (metrics := results[trial.folder].metrics)]
            sign = 1 if higher_is_better(metric) else -1
            scores.append(sign * sum(values) / len(values) if len(values) == len(group) else None)
        return scores


class Halving(_Adaptive):
    """Successive halving. A short trial is a whole run with fewer steps, and so with its learning rate fully decayed.

    Scores taken part-way through one long schedule would mostly rank settings by their noise at a high rate.
    """

    def __init__(self, config: HalvingSearch, space: Settings, planner: Planner) -> None:
        super().__init__(space, planner)
        self.config = config
        combinations(space)  # refuses a grid past the limit, over all contests
        self.grids = [combinations(contest) for contest in self.contests]
        first = [self._shortened(candidate, self._rounds(grid) - 1) for grid in self.grids for candidate in grid]
        self.planned = [request for candidate in first for request in self._requests(candidate)]

    def run(self, run_trials: RunTrials) -> None:
        for candidates in self.grids:
            for remaining in reversed(range(self._rounds(candidates))):
                if candidates:
                    scores = self._scores(
                        [self._shortened(candidate, remaining) for candidate in candidates], run_trials
                    )
                    candidates = self._promoted(candidates, scores)

    def _rounds(self, grid: list[Settings]) -> int:
        enough = (n for n in range(1, self.config.rounds) if self.config.factor**n > len(grid))
        return next(enough, self.config.rounds)

    def _shortened(self, candidate: Settings, remaining: int) -> Settings:
        if remaining == 0:
            return candidate
        request = self._requests(candidate)[0]
        if "max_steps" not in type(request.config.train).model_fields:
            raise UserError(f"search=halving shortens training, which the {request.config.task} task cannot. Use tpe.")
        steps = self.planner.steps(request)
        return candidate | {"train.max_steps": math.ceil(steps / self.config.factor**remaining)}

    def _promoted(self, candidates: list[Settings], scores: list[float | None]) -> list[Settings]:
        scored = {n: score for n, score in enumerate(scores) if score is not None}
        best = heapq.nlargest(max(1, len(candidates) // self.config.factor), scored, key=scored.__getitem__)
        return [candidates[n] for n in sorted(best)]


class Tpe(_Adaptive):
    """The tree-structured Parzen estimator, over intervals and choices."""

    def __init__(self, config: TpeSearch, space: Settings, planner: Planner) -> None:
        super().__init__(space, planner)
        self.optuna: Any = require("optuna", "optuna")
        self.optuna.logging.set_verbosity(self.optuna.logging.WARNING)
        self.config = config
        self.distributions = [self._distributions(contest) for contest in self.contests]
        self.planned = [
            request
            for contest, distributions in zip(self.contests, self.distributions, strict=True)
            for candidate in self._ask(self._study(), contest, distributions, min(config.batch, config.trials))[1]
            for request in self._requests(candidate)
        ]

    def run(self, run_trials: RunTrials) -> None:
        for contest, distributions in zip(self.contests, self.distributions, strict=True):
            study = self._study()
            for done in range(0, self.config.trials, self.config.batch):
                count = min(self.config.batch, self.config.trials - done)
                trials, candidates = self._ask(study, contest, distributions, count)
                for trial, score in zip(trials, self._scores(candidates, run_trials), strict=True):
                    study.tell(trial, -math.inf if score is None else score)  # so that it steers clear of failures

    def _study(self) -> Any:
        return self.optuna.create_study(
            direction="maximize", sampler=self.optuna.samplers.TPESampler(seed=self.config.seed)
        )

    def _ask(
        self, study: Any, contest: Settings, distributions: Settings, count: int
    ) -> tuple[list[Any], list[Settings]]:
        def value(key: str, drawn: Any) -> Any:
            if isinstance(contest[key], Choices):
                return contest[key][drawn]
            # Four digits make a command that can be typed.
            return (
                min(max(float(f"{drawn:.4g}"), contest[key].low), contest[key].high)
                if isinstance(drawn, float)
                else drawn
            )

        trials = [study.ask(distributions) for _ in range(count)]
        return trials, [contest | {key: value(key, drawn) for key, drawn in trial.params.items()} for trial in trials]

    def _distributions(self, contest: Settings) -> Settings:
        """Optuna's view of the varied keys. All choices are validated, at both ends of the intervals."""
        intervals = {key: value for key, value in contest.items() if isinstance(value, Interval)}
        for key, interval in intervals.items():
            if interval.low > interval.high or (interval.log and interval.low <= 0):
                raise UserError(f"The interval of {key} must run upwards and, on a log scale, start above 0.")
        kinds = self.optuna.distributions
        choices = {key: value for key, value in contest.items() if isinstance(value, Choices)}
        if not intervals and not choices:
            raise UserError("search=tpe has nothing to vary. Give it a range, as in 'train.margin=interval(3,24)'.")
        for end in "low", "high":
            for candidate in combinations(contest | {key: getattr(value, end) for key, value in intervals.items()}):
                typed = flatten(self._requests(candidate)[0].config.model_dump())
        distributions = {key: kinds.CategoricalDistribution(range(len(value))) for key, value in choices.items()}
        for key, interval in intervals.items():
            number = int if isinstance(typed.get(key), int) or isinstance(interval.low, int) else float
            kind = kinds.IntDistribution if number is int else kinds.FloatDistribution
            distributions[key] = kind(number(interval.low), number(interval.high), log=interval.log)
        return distributions
