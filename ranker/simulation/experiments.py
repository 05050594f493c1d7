"""The demo's experiments: a banner test and a holdout, both running, with simulated visitors already counted."""

import time
from datetime import UTC, datetime

import numpy as np
from django.db import transaction

from ranker.experiments import lifecycle, periods, refresh
from ranker.models import Experiment, Period
from ranker.stats.mixture import bin_of
from ranker.stats.types import DAY

BANNER_TEXT = "Pay on delivery, with free returns for 30 days"


@transaction.atomic
def create_demo_experiments(days: int = 14, visitors_a_day: int = 600, seed: int = 0) -> None:
    """Does nothing if there are experiments already. The rates are made up, to show what the results page can say."""
    if Experiment.objects.exists():
        return
    rng = np.random.default_rng(seed)
    banner = Experiment.objects.create(name="Grey or green banner", key="grey-or-green", allocation="thompson")
    banner.variants.create(name="Grey", text=BANNER_TEXT, colour="#5f6670")
    banner.variants.create(name="Green", text=BANNER_TEXT, colour="#1f7a46")
    lifecycle.start(banner)
    # Green sells better to those who stay but keeps fewer, so over all visitors it is hardly ahead.
    _simulate(banner, days, visitors_a_day, rng, stay=(0.9, 0.6), buy=(0.06, 0.095))
    # A small share, so that whoever tries the demo almost surely gets the ranked page.
    _simulate(lifecycle.start_holdout(percent=2), days, visitors_a_day, rng, stay=(0.75, 0.75), buy=(0.048, 0.08))


def _simulate(
    experiment: Experiment,
    days: int,
    visitors: int,
    rng: np.random.Generator,
    stay: tuple[float, float],
    buy: tuple[float, float],
) -> None:
    """Moves the start back, and plays each day since through the same allocation as live traffic."""
    start = time.time() - days * DAY
    Experiment.objects.filter(id=experiment.id).update(simulated=True, started_at=datetime.fromtimestamp(start, UTC))
    experiment.periods.update(at=start)
    for day in range(days):
        period = Period.objects.filter(experiment=experiment).latest("number")
        variant = rng.choice(2, visitors, p=period.shares)
        stays = rng.random(visitors) < np.take(stay, variant)
        buys = stays & (rng.random(visitors) < np.take(buy, variant))
        seconds = rng.lognormal(np.where(stays, 3.6, 0.8), np.where(stays, 0.9, 0.55))
        spent = (buys * rng.lognormal(3.9, 0.7, visitors) * periods.THOUSANDTHS).astype(int)
        for outcome in zip(*(each.tolist() for each in (variant, bin_of(seconds), buys, spent)), strict=True):
            periods.count(period, *outcome)
        period.save()
        shares = refresh.next_shares(experiment, periods.study_of(experiment).recent, rng)
        periods.open_period(experiment, period.number + 1, shares, start + (day + 1) * DAY)
    lifecycle.edited(experiment)
