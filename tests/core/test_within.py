import numpy as np
import pytest
from django.test import RequestFactory

from ranker import api
from ranker.models import Prior, RankingSettings
from ranker.stats.keyed import KeyedSampler
from shop.models import Product
from tests.helpers import item, make_products, refreshed


def rank(**listing):
    return api.rank(RequestFactory().get("/"), **listing)


@pytest.mark.django_db
@pytest.mark.parametrize("order", ["ranked", "bestsellers", "own"])
@pytest.mark.parametrize("length", [20, 90])
@pytest.mark.parametrize("leaves", [0, -1])
def test_pages_stay_whole_when_a_product_already_shown_leaves_the_list(order, length, leaves):
    keys = [product.pk for product in make_products(100)[:length]]
    RankingSettings(order=order).save()
    refreshed()
    given, found, cursor = [*keys], [], None
    while not found or cursor:
        page = rank(within=given, size=6, cursor=cursor)
        found, cursor = found + page.keys, page.next_cursor
        given.remove(page.keys[leaves])
    assert sorted(found) == keys


@pytest.mark.django_db
def test_a_short_list_follows_priors_and_its_category():
    products = make_products(100)
    Prior.objects.create(item=item("P0005"), rate=0.5, worth=1e4)
    refreshed()
    pages = [rank(within=products[:16], category="Hats").keys for _ in range(20)]
    assert {page[0] for page in pages} == {products[5].pk}
    assert {frozenset(page) for page in pages} == {frozenset(product.pk for product in products[1:16:4])}
    assert len(set(map(tuple, pages))) > 1


@pytest.mark.django_db
def test_any_queryset_or_spelling_of_keys_will_do():
    first, second, _ = make_products(3)
    both = Product.objects.filter(pk=first.pk).order_by().union(Product.objects.filter(pk=second.pk).order_by())
    for within in (both, Product.objects.with_options()[:2], [str(first.pk), second, "abc", 10**6]):
        assert sorted(rank(within=within).keys) == [first.pk, second.pk]


@pytest.mark.parametrize(("alpha", "exact"), [(2.0, True), (2.3, False)])
def test_keyed_win_shares_match_the_exact_chance_and_a_wrong_alpha_does_not(alpha, exact):
    # Beta(2, 1) beats a uniform two times in three.
    sampler = KeyedSampler(np.array([7, 8]), np.array([alpha, 1.0]), np.ones(2), np.ones(2))
    seeds = np.random.default_rng(0).integers(2**64, size=10_000, dtype=np.uint64).tolist()
    wins = np.mean([sampler.top(seed, 1)[0] == 0 for seed in seeds])
    assert (abs(wins - 2 / 3) < 0.015) == exact
