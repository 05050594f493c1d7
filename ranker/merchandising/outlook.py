"""What shoppers are being shown, summed over many draws.

Chances and places come from what is really drawn: the snapshot and the rules. Estimates come from the honest posterior.
"""

import time
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.db.models.functions import Lower

from ranker.catalogue.labels import PRODUCT
from ranker.conf import conf
from ranker.db import chunks
from ranker.figures import Figures
from ranker.merchandising import priors
from ranker.merchandising.priors import CHUNK
from ranker.models import Change, Item
from ranker.serving.draw import choose_pins, take
from ranker.serving.live import State, live
from ranker.serving.rules import PlannedRule, Rules
from ranker.serving.shelf import Shelf
from ranker.stats import standing
from ranker.stats.types import Bools, Floats, Ints, Posterior

DRAWS = 1_000  # first pages, which gives a chance to within three points
GROUP_DRAWS, LEAST_GROUP_DRAWS = 400, 40  # shared between the pins that hold a draw of their own
EFFECT_DRAWS, GROUP_EFFECT_DRAWS = 400, 100
FIELD_SCORES = 500_000
OWN_SCORES = 1_000
UNSURE = 1e-4  # a chance that the draws put at 0 or 1 is only near it


class Outlook:
    """Arrays are indexed by item id. Every draw is seeded, so figures keep still from one page to the next."""

    def __init__(self, state: State, figures: Figures | None = None) -> None:
        self.state = state
        self.size = len(state.shown)
        self.order = state.plan.order
        self.ranked = self.order == "ranked"
        self.shown: Bools = state.shown & self._sized(state.edition.listed, False)
        self.width = min(conf().page_size, int(self.shown.sum()))
        self._drawn: Ints = np.zeros((0, self.width), np.int64)
        if figures:
            self.figures = figures

    @cached_property
    def figures(self) -> Figures:
        loaded = Figures.load()
        return replace(
            loaded, **{name: each[: self.size] for name, each in vars(loaded).items() if name != "attention"}
        )

    @cached_property
    def rate(self) -> Floats:
        return self.figures.alpha / (self.figures.alpha + self.figures.beta)

    @cached_property
    def prior_weight(self) -> Floats:
        worth = self.figures.prior_alpha + self.figures.prior_beta
        # Clicks can make an estimate surer than its views and sales alone would.
        weight = worth / np.maximum(worth + self.figures.own_views, self.figures.alpha + self.figures.beta)
        return np.where(self.figures.views > 0, weight, 1.0)

    @cached_property
    def value(self) -> Floats:
        """What a sale is worth under the objective."""
        return self._sized(self.state.edition.snapshot.value, 1.0)

    @cached_property
    def factors(self) -> Floats:
        return self._sized(self.state.edition.factors, 1.0)

    @cached_property
    def removed(self) -> Bools:
        # They are among those not on sale, and looking up a few of those is quicker than reading every product.
        off = np.flatnonzero(~self.state.shelf.on_sale).tolist()
        return self.mask(Item.objects.filter(removed=True, **{"id__in": off} if len(off) <= CHUNK else {}))

    @cached_property
    def by_name(self) -> Floats:
        """Each item's place in the alphabet."""
        ids = Item.objects.filter(id__lt=self.size).order_by(Lower("name"), "id").values_list("id", flat=True)
        return np.argsort(np.fromiter(ids.iterator(CHUNK), np.int64)).astype(float)

    def mask(self, items: QuerySet[Item]) -> Bools:
        mask = np.zeros(self.size, bool)
        mask[list(items.filter(id__lt=self.size).values_list("id", flat=True))] = True
        return mask

    def labels(self, column: str) -> list[str]:
        """The names of the categories or the brands, one spelling of each."""
        kept = np.flatnonzero(~self.removed)
        # Reading one product of each is many times quicker than DISTINCT.
        examples = kept[np.unique(getattr(self.state.shelf, column)[kept], return_index=True)[1]].tolist()
        found = (Item.objects.filter(id__in=chunk).values_list(column, flat=True) for chunk in chunks(examples, CHUNK))
        return sorted((name for names in found for name in names if name), key=str.casefold)

    def typed(self) -> priors.Typed:
        """The priors as saved, which may be newer than the figures."""
        return _typed(self.state.shelf, _last_change())

    @cached_property
    def hidden(self) -> Bools:
        return self.state.rules.hidden(self.state.shelf.category, self.state.shelf.brand)

    @cached_property
    def pins(self) -> Ints:
        """A row for each draw: the item pinned in each slot, or -1."""
        groups = sum(target.level != PRODUCT for _, target in self.state.rules.pins)
        pins = np.full((max(LEAST_GROUP_DRAWS, GROUP_DRAWS // groups) if groups and self.ranked else 1, self.width), -1)
        for seed, row in enumerate(pins):
            chosen = self.pins_for(seed)
            for behind, slot in enumerate(sorted(chosen, reverse=True), 1):
                # In a shop with less than a page of products, a far slot is the end of the page.
                row[min(slot, self.width - behind)] = chosen[slot]
        return np.resize(pins, (DRAWS if self.ranked else 1, self.width))

    @cached_property
    def first_pins(self) -> dict[int, int]:
        return self.pins_for(0)

    def pins_for(self, seed: int) -> dict[int, int]:
        return choose_pins(self.state.rules, self.state.edition, self.order, seed, conf().page_size, self.shown)

    @cached_property
    def pages(self) -> Ints:
        return standing.fill_pages(self._draws(DRAWS), self.pins)

    @cached_property
    def typical_rate(self) -> float:
        """Of a product on the first page, which must not be empty."""
        return float(np.median(self.rate[self.pages]))

    @cached_property
    def pinned(self) -> Floats:
        """The share of draws in which each item holds a pin."""
        return np.bincount(self.pins[self.pins >= 0], minlength=self.size) / len(self.pins)

    @cached_property
    def chance(self) -> Floats:
        """Of being on the first page."""
        chance = standing.exposure(self.pages, self.size)
        open_to_luck = self.shown & (self.pinned < 1) & (self.ranked and self.shown.sum() > self.width)
        return np.where(open_to_luck, np.clip(chance, UNSURE, 1 - UNSURE), chance)

    @cached_property
    def usual_place(self) -> Floats:
        """From 1, and infinite for an item that is not shown."""
        return np.where(self.shown, self._field.usual_places(self.usual_score) + 1, np.inf)

    @cached_property
    def usual_score(self) -> Floats:
        if self.ranked:
            scores = standing.weighted(standing.beta_median(*self.drawn_from), self._weight)
        else:
            deck = self.state.edition.deck(self.order)
            order = deck.top(0, deck.size)
            scores = np.zeros(self.size)
            scores[order[order < self.size]] = -np.flatnonzero(order < self.size)
        return np.where(self.shown, scores, -np.inf)

    @cached_property
    def drawn_from(self) -> tuple[Floats, Floats]:
        snapshot = self.state.edition.snapshot
        return self._sized(snapshot.alpha, snapshot.newcomer[0]), self._sized(snapshot.beta, snapshot.newcomer[1])

    def places(self, items: list[int]) -> Ints:
        """For each item, a row of the places, from 1, that it gets on different visits."""
        if self.ranked:
            alpha, beta = self.drawn_from
            draws = [np.random.default_rng([1, item]).beta(alpha[item], beta[item], OWN_SCORES) for item in items]
            own = standing.weighted(np.reshape(draws, (-1, OWN_SCORES)), self._weight[items, None])
        else:
            own = self.usual_score[items, None]
        return self._field.places(np.array(items, np.int64), own) + 1

    def pin_effect(self, pin: PlannedRule) -> standing.Effect | None:
        """What the pin adds to a first page, against leaving its slot to the draw. None if it has nothing to show.

        It need not be in force yet.
        """
        alone, size = Rules([pin]), conf().page_size
        seeds = range(GROUP_EFFECT_DRAWS if pin.level != PRODUCT and self.ranked else 1)
        winners = [choose_pins(alone, self.state.edition, self.order, seed, size, self.shown) for seed in seeds]
        if not winners[0]:
            return None
        [slot] = winners[0]
        draws, without = self._draws(EFFECT_DRAWS), self.pins[:EFFECT_DRAWS].copy()
        items, slot = np.resize([winner[slot] for winner in winners], len(draws)), min(slot, self.width - 1)
        without[:, slot] = -1
        pinned = np.where(without == items[:, None], -1, without)
        pinned[:, slot] = items
        figures = self.figures
        attention = np.pad(figures.attention, (0, self.width), mode="edge")[: self.width]
        before, after = (standing.fill_pages(draws, pins) for pins in (without, pinned))
        rng = np.random.default_rng(0)
        return standing.effect(before, after, attention, figures.alpha, figures.beta, self.value, rng)

    def split(self) -> standing.Split:
        estimates = standing.weighted(self.rate, self._weight) if self.ranked else self.usual_score
        return standing.split_page(self.pages, self.pins, np.where(self.shown, estimates, -np.inf))

    def supposing(self, posterior: Posterior) -> "Outlook":
        """The outlook after a refresh that found this."""
        state, snapshot = self.state, self.state.edition.snapshot
        changed = replace(snapshot, alpha=snapshot.alpha.copy(), beta=snapshot.beta.copy())
        known = min(len(snapshot.alpha), self.size)
        changed.alpha[:known], changed.beta[:known] = posterior.draw_alpha[:known], posterior.draw_beta[:known]
        return Outlook(State(state.head, state.shelf, changed, state.plan, time.time()), self.figures)

    def _draws(self, count: int) -> Ints:
        """First pages as they would be without pins. An order with no chance in it has only one."""
        count, drawn = count if self.ranked else 1, self._drawn
        if len(drawn) < count:
            deck = self.state.edition.deck(self.order)
            more = [take(deck, seed, 0, self.width, self.state.shown, ()).items for seed in range(len(drawn), count)]
            drawn = self._drawn = np.concatenate([drawn, np.array(more, np.int64)])
        return drawn[:count]

    @cached_property
    def _weight(self) -> Floats:
        return self.value * np.where(self.factors > 0, self.factors, -1)

    @cached_property
    def _field(self) -> standing.Field:
        if not self.ranked:
            return standing.Field(self.usual_score[None].copy(), self.pins)
        trials = int(np.clip(FIELD_SCORES // max(1, self.size), 4, 200))
        draws = np.random.default_rng(0).beta(*self.drawn_from, (trials, self.size))
        return standing.Field(np.where(self.shown, standing.weighted(draws, self._weight), -np.inf), self.pins)

    def _sized(self, values: Any, fill: Any) -> Any:
        """The snapshot may be a little behind the catalogue, or ahead of it."""
        return np.pad(values[: self.size], (0, max(0, self.size - len(values))), constant_values=fill)


def current() -> Outlook:
    state = live.current(time.time(), check=True)
    # A product that no refresh has seen takes its figures straight from its prior.
    unseen = len(state.snapshot.alpha) < len(state.shown)
    return _outlook(state, _last_change() if unseen else None)


def _last_change() -> int | None:
    return Change.objects.order_by("-id").values_list("id", flat=True).first()


@lru_cache(maxsize=1)
def _outlook(state: State, last_change: int | None) -> Outlook:
    return Outlook(state)


@lru_cache(maxsize=1)
def _typed(shelf: Shelf, last_change: int | None) -> priors.Typed:
    return priors.resolve(shelf)
