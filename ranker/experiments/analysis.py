"""From an experiment's counts to its results, for live experiments and files alike. Needs no database."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from ranker.stats.ab import accidental, posterior, sequential
from ranker.stats.ab.hmc import Convergence
from ranker.stats.ab.posterior import Comparison
from ranker.stats.ab.tally import Tally
from ranker.stats.mixture import BINS, Groups
from ranker.stats.types import Floats


@dataclass(frozen=True)
class Study:
    """All that is known of one experiment. The first name is the baseline."""

    names: list[str]
    tally: Tally
    times: Floats | None = None  # counts as in `stats.ab.accidental`, over the window
    whole_seconds: bool = False
    priors: Floats | None = None
    window_start: int = 0  # the first period that estimates rest on
    window_days: int | None = None
    period_starts: tuple[float, ...] = ()  # Unix times; none for a file
    until: float | None = None  # when the last period ends, so far
    ended: bool = False

    @property
    def live(self) -> bool:
        return bool(self.period_starts)

    @property
    def recent(self) -> Tally:
        return self.tally.since(self.window_start)


class Verdict(StrEnum):
    NO_DATA = "no_data"
    BROKEN_SPLIT = "broken_split"
    WINNER = "winner"
    CHANGED = "changed"  # a winner over the whole test, which the priors or the recent days contradict
    ALIKE = "alike"
    TOO_EARLY = "too_early"


@dataclass(frozen=True)
class Mixture:
    """What the times say. `groups` is None when they show no second group, and `fit` also when the fit failed."""

    model: str
    counts: Floats
    groups: Groups | None = None
    fit: accidental.Fit | None = None
    convergence: Convergence | None = None

    @property
    def timed(self) -> float:
        return float(self.counts[..., :BINS].sum())


class Analysis:
    """Each part is worked out when first asked for, from its own seed: the same counts always read the same."""

    def __init__(self, study: Study, model: str = accidental.DEFAULT_MODEL) -> None:
        self.study, self.model = study, model
        self.alpha, self.beta = posterior.rate_posterior(study.recent, study.priors)
        self.means = self.alpha / (self.alpha + self.beta)
        self.leader = int(self.means.argmax())
        self.proven = sequential.winner(study.tally, open_ended=study.live)
        self.verdict = self._judge()
        self.winner = self.proven if self.verdict is Verdict.WINNER else None

    def _judge(self) -> Verdict:
        tally = self.study.tally
        if not tally.visitors.any():
            return Verdict.NO_DATA
        if sequential.split_is_broken(tally, open_ended=self.study.live):
            return Verdict.BROKEN_SPLIT
        if self.proven is not None:
            return Verdict.WINNER if self.proven == self.leader else Verdict.CHANGED
        return Verdict.ALIKE if sequential.all_alike(tally) else Verdict.TOO_EARLY

    @cached_property
    def visitors_needed(self) -> int | None:
        """To two figures, which is more than the forecast knows."""
        if self.verdict is not Verdict.TOO_EARLY:
            return None
        needed = sequential.visitors_needed(self.study.tally, np.random.default_rng(0), open_ended=self.study.live)
        return None if needed is None else int(float(f"{max(needed, 10):.2g}"))

    @cached_property
    def rates(self) -> Comparison:
        size = (posterior.DRAWS, len(self.alpha))
        return Comparison.of(np.random.default_rng(1).beta(self.alpha, self.beta, size))

    @cached_property
    def revenue(self) -> Comparison | None:
        draws = posterior.revenue_draws(self.study.recent, self.rates.draws, np.random.default_rng(2))
        return None if draws is None else Comparison.of(draws)

    @cached_property
    def mixture(self) -> Mixture | None:
        counts = self.study.times
        if counts is None:
            return None
        groups = accidental.find_groups(counts, self.study.whole_seconds)
        if groups is None:
            return Mixture(self.model, counts)
        return Mixture(
            self.model, counts, groups, *accidental.fit(counts, groups, self.model, np.random.default_rng(3))
        )
