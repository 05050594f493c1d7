import time

import numpy as np
import pytest

from ranker import api
from ranker.figures import Figures
from ranker.learning.inputs import read_products
from ranker.serving.snapshot import Snapshot
from ranker.simulation import Catalogue, Market, Policy, Shop
from ranker.tasks import refresh_ranking
from ranker.tracking.slate import sign_slate
from tests.helpers import make_products


@pytest.mark.django_db
def test_the_database_and_the_in_memory_policy_reach_the_same_posteriors(shopper, monkeypatch):
    keys = [product.pk for product in make_products(60)]
    products = read_products()
    codes = (np.unique(labels, return_inverse=True)[1] for labels in (products.category, products.brand))
    catalogue = Catalogue(products.price, *codes)
    policy = Policy(catalogue, 1)
    market = Market(days=20, visitors=900, conversion=0.2, batches=5, accidental=0.3, delay_hours=100)
    view = 0
    for batch in Shop(catalogue, market, seed=1).serve(lambda *_: policy):
        monkeypatch.setattr(time, "time", lambda now=batch.now: now)
        for slate, seen, clicked, seconds in zip(batch.slate, batch.seen, batch.clicked, batch.dwell, strict=True):
            shopper.client.cookies["endcap"] = f"{view:032x}"
            event = {
                "token": sign_slate(shopper.id, batch.now, view, 0, False, slate.tolist()),
                "seen": np.flatnonzero(seen).tolist(),
                "clicked": np.flatnonzero(clicked).tolist(),
                "seconds": seconds,
            }
            assert shopper.send(event).status_code == 200
            view += 1
        for product, source in zip(batch.bought, batch.bought_view, strict=True):
            assert api.record_sale(f"{source:032x}", line_id=f"{source}-{product}", product=keys[product])
        refresh_ranking()

    figures, snapshot = Figures.load(), Snapshot.load(market.batches)
    assert 0 < figures.sales.sum() < figures.units.sum(), "some purchases should fall outside the window"
    assert np.isfinite(policy.evidence.groups).any(), "some visits should be weighted down"
    ours = [figures.alpha, figures.beta, snapshot.alpha, snapshot.beta]
    theirs = [getattr(policy.posterior, name) for name in ("alpha", "beta", "draw_alpha", "draw_beta")]
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)
