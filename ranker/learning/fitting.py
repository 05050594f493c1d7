"""Fits the model that the settings choose."""

from typing import cast

from ranker.conf import conf
from ranker.models import RankingSettings
from ranker.stats import model, objective, textbook
from ranker.stats.evidence import Evidence
from ranker.stats.types import DAY, Floats, Posterior, Products


def values(settings: RankingSettings, products: Products) -> Floats:
    return objective.values(cast(objective.Objective, settings.objective), products)


def fit(
    settings: RankingSettings, products: Products, evidence: Evidence, views: Floats, sales: Floats, now: float
) -> Posterior:
    """The default model reads the evidence, and the textbook the plain counts."""
    default_prior = (settings.default_rate, settings.default_worth)
    if settings.model == RankingSettings.Model.TEXTBOOK:
        return textbook.fit(views, sales, products, default_prior)
    value, window = values(settings, products), conf().attribution_days * DAY
    return model.fit(evidence, products, now, value=value, default_prior=default_prior, window=window)
