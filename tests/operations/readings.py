"""What a shop holds, as the product reads it. Runs inside `manage.py shell`, on either database."""

import hashlib
import json

import numpy as np
from django.apps import apps

from ranker import arrays
from ranker.experiments import periods
from ranker.figures import Figures
from ranker.learning.refresh import refresh
from ranker.models import ApiKey, Experiment, Head, Learning
from ranker.serving.snapshot import Snapshot
from ranker.stats.evidence import Evidence
from shop.models import Product
from tests.helpers import Shopper, catch_up, figures_of, item
from tests.operations import stored_shop
from tests.shop.customers import Customer


def read():
    """Raises if a blob cannot be read: the product itself would carry on without it."""
    figures, snapshot = Figures.load(), Snapshot.load(Head.read().snapshot)
    evidence = Evidence.from_arrays(arrays.unpack(Learning.read().evidence)).to_arrays()
    tallies = {each.key: periods.study_of(each).tally for each in Experiment.objects.all()}
    return {
        "counts": {name: getattr(figures, name).tolist() for name in ("views", "clicks", "sales", "units", "revenue")},
        "experiments": {key: [each.visitors.sum(), each.conversions.sum()] for key, each in tallies.items()},
        "alpha": figures.alpha.tolist(),
        "snapshot": [snapshot.alpha.tolist(), snapshot.beta.tolist()],
        "evidence": {name: float(np.nansum(values)) for name, values in evidence.items()},
    }


def refreshed():
    # Timed from the shop's last refresh, so that the years since then prune nothing.
    refresh(Head.read().refreshed_at + 60)
    return {name: value for name, value in read().items() if name in ("counts", "experiments")}


def carry_on():
    """Uses the stored shop as its shopper, its API client and its staff would."""
    known, shopper = stored_shop.facts(), Shopper()
    shopper.client.cookies.load(known["cookies"])
    found = {
        "stored": read(),
        "homepage": shopper.open().skus,
        "order_page": shopper.client.get(known["order_page"]).status_code,
        "api_key": ApiKey.objects.authenticate(known["api_key"]).name,
        "refreshed": refreshed(),
    }
    # These take the next id of most tables.
    product = Product.objects.create(sku="NEW", name="New", price=5)
    catch_up()
    shopper.see("NEW", click=True)
    Customer(shopper.client).buy(product)
    refresh()
    return found | {"new_product": {"item": item("NEW").id, "sales": figures_of("NEW")["sales"]}}


def rows():
    """Every value of every row."""
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in models}


def show(found):
    print(json.dumps(found, default=_text))


def _text(value):
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes | memoryview) else str(value)
