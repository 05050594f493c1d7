import numpy as np
import pytest

from ranker.stats import textbook
from ranker.stats.objective import values
from ranker.stats.types import Products

NAN = np.nan


def test_the_textbook_model_is_its_formula_and_draws_from_it():
    products = Products.plain(
        2, prior_rate=np.array([NAN, 2 / 22]), prior_worth=np.array([NAN, 22]), page_views=np.array([90.0, 90])
    )
    posterior = textbook.fit(np.array([20.0, 100]), np.array([1.0, 7]), products, default_prior=(0.5, 2))
    np.testing.assert_allclose([posterior.alpha, posterior.beta], [[2, 9], [20, 113]])
    np.testing.assert_array_equal([posterior.draw_alpha, posterior.draw_beta], [posterior.alpha, posterior.beta])
    assert posterior.newcomer == (1, 1)


def test_more_sales_than_views_count_as_no_misses():
    posterior = textbook.fit(np.array([8.0, 0, 0]), np.array([10.0, 1, 0]), Products.plain(3), (0.5, 2))
    np.testing.assert_allclose([posterior.alpha, posterior.beta], [[11, 2, 1], [1, 1, 1]])


def test_a_summary_is_the_mean_and_the_central_95_percent():
    summary = textbook.summarise(np.array([1.0, 2]), np.array([1.0, 1]))
    np.testing.assert_allclose(summary, [[1 / 2, 2 / 3], [0.025, 0.025**0.5], [0.975, 0.975**0.5]])


@pytest.mark.parametrize(
    ("objective", "price", "cost", "expected"),
    [
        ("sales", [10, NAN], [5, 5], [1, 1]),
        ("revenue", [10, 30, NAN], [NAN] * 3, [10, 30, 20]),
        ("revenue", [10, 0], [NAN] * 2, [10, 0.01]),
        ("revenue", [NAN, 0], [NAN] * 2, [1, 1]),
        ("margin", [10, 100], [6, NAN], [4, 40]),
        ("margin", [10, 100], [NAN, NAN], [10, 100]),
        ("margin", [10, 100], [6, 120], [4, 0.004]),
        ("margin", [10, 100], [11, 120], [0.001, 0.001]),
        ("margin", [], [], []),
    ],
)
def test_every_product_has_a_positive_value(objective, price, cost, expected):
    products = Products.plain(len(price), price=np.array(price, float), cost=np.array(cost, float))
    np.testing.assert_allclose(values(objective, products), expected)


def test_an_unknown_objective_is_refused():
    with pytest.raises(ValueError, match="sales, revenue or margin"):
        values("fame", Products.plain(1))
