import re

from ranker.experiments import lifecycle, periods
from ranker.models import Experiment
from tests.helpers import Shopper, catch_up, refreshed

NAMED = [{"name": "old"}, {"name": "new"}]


def create(kind="banner", variants=None, start=True, **fields):
    name = fields.pop("name", kind)
    experiment = Experiment.objects.create(name=name, key=lifecycle.free_key(name), kind=kind, **fields)
    for variant in variants or [{"name": "Grey", "text": "Grey offer"}, {"name": "Green", "text": "Green offer"}]:
        experiment.variants.create(**variant)
    if start:
        lifecycle.start(experiment)
    catch_up()
    return experiment


def exposures(page):
    return re.findall(r'data-endcap-exposure="([^"]*)"', page.response.content.decode())


def banner_on(page):
    found = re.search(r'class="endcap-banner"[^>]*>([^<]*)<', page.response.content.decode())
    return found and found[1]


def look(shopper, seconds=20.0):
    """Opens the homepage and reports every variant on it as seen."""
    page = shopper.open()
    assert shopper.send(*({"exposure": token, "seconds": seconds} for token in exposures(page))).status_code == 200
    return page


def totals(experiment, now=None):
    """Visitors, conversions and revenue over all variants, after a refresh."""
    refreshed(now)
    tally = periods.study_of(Experiment.objects.get(id=experiment.id)).tally
    return tally.visitors.sum(), tally.conversions.sum(), tally.revenue.sum()


def add_visitors(experiment, *variants):
    """Counts (visitors, buyers) for each variant into the newest period."""
    period = experiment.periods.latest("number")
    for place, (visitors, buyers) in enumerate(variants):
        periods.count(period, place, 20, False, 0, visitors - buyers)
        periods.count(period, place, 20, True, 30_000, buyers)
    period.save()


def set_shares(experiment, *shares):
    for variant, share in zip(experiment.variants.all(), shares, strict=True):
        variant.share = share
        variant.save()
    lifecycle.edited(experiment)
    catch_up()


def shopper_with(banner):
    return next(shopper for shopper in (Shopper() for _ in range(200)) if banner_on(shopper.open()) == banner)
