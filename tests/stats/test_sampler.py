import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranker.stats import sampler_band
from ranker.stats.sampler import Sampler

pytestmark = pytest.mark.filterwarnings("error")

seeds = st.integers(-(2**63), 2**64 - 1)


def shop(size):
    rng = np.random.default_rng(0)
    return rng.uniform(2, 30, size), rng.uniform(2_000, 9_000, size), rng.lognormal(0, 0.5, size)


@st.composite
def catalogues(draw):
    """Each parameter is constant, or spread over anything up to the whole range of floats."""
    size = draw(st.sampled_from([0, 1, 2, 47, 281, 350, 500, 2_500]))
    rng = np.random.default_rng(draw(st.integers(0, 1_000)))
    exponents = st.integers(-3, 6) | st.integers(-323, 308)
    spans = [sorted([low := draw(exponents), draw(st.just(low) | exponents)]) for _ in range(3)]
    return [10 ** rng.uniform(*span, size) for span in spans]


@settings(max_examples=250, deadline=None, derandomize=True)
@given(catalogues(), seeds, st.lists(st.integers(0, 100) | st.integers(0, 3_000), max_size=4))
def test_any_count_is_the_start_of_one_order_that_holds_each_product_once(parameters, seed, counts):
    size = len(parameters[0])
    full = Sampler(*parameters).top(seed, size).tolist()
    assert sorted(full) == list(range(size))
    sampler = Sampler(*parameters)
    assert len(sampler) == size
    for count in counts:
        assert sampler.top(seed, count).tolist() == full[:count]


def test_the_best_product_comes_first():
    assert Sampler([1e5, 3e5, 2e5, 1e5], [1e7] * 4, [1, 1, 1, 9]).top(0, 4).tolist() == [3, 1, 2, 0]


def test_every_bit_of_the_seed_changes_the_order():
    sampler = Sampler(*shop(1_000))
    assert len({tuple(sampler.top(seed, 48)) for seed in [0, *(1 << bit for bit in range(64))]}) == 65


def test_numpy_integers_are_the_same_seeds():
    sampler = Sampler(*shop(1_000))
    assert sampler.top(np.int64(-5), 48).tolist() == sampler.top(-5, 48).tolist()


def test_another_process_gives_the_same_order():
    script = (
        "import sys, numpy; from ranker.stats.sampler import Sampler;"
        "print(Sampler(*numpy.frombuffer(sys.stdin.buffer.read()).reshape(3, -1)).top(7, 200).tolist())"
    )
    parameters = np.array(shop(5_000))
    printed = subprocess.check_output([sys.executable, "-c", script], input=parameters.tobytes())
    assert printed.decode().strip() == str(Sampler(*parameters).top(7, 200).tolist())


def test_threads_sharing_a_sampler_get_the_orders_they_would_alone():
    def pages(sampler, mapper):
        return list(mapper(lambda seed: sampler.top(seed, 48 * (1 + seed % 9)).tolist(), range(600)))

    with ThreadPoolExecutor(8) as pool:
        assert pages(Sampler(*shop(5_000)), pool.map) == pages(Sampler(*shop(5_000)), map)


def test_changing_the_inputs_or_a_result_does_not_change_the_sampler():
    expected = Sampler(*shop(1_000)).top(1, 1_000).tolist()
    parameters = shop(1_000)
    sampler = Sampler(*parameters)
    for values in parameters:
        values[:] = 1
    sampler.top(1, 48)[:] = 0
    assert sampler.top(1, 1_000).tolist() == expected


@pytest.mark.parametrize("count", [48, 480])
def test_the_products_drawn_follow_the_count_and_not_the_catalogue(count, monkeypatch):
    drawn, draw = [], sampler_band.Band.draw

    def counting(band, rng):
        ids, scores = draw(band, rng)
        drawn.append(len(ids))
        return ids, scores

    monkeypatch.setattr(sampler_band.Band, "draw", counting)
    sampler = Sampler(*shop(100_000))
    for seed in range(20):
        sampler.top(seed, count)
    assert count <= sum(drawn) / 20 < 10 * count


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf])
@pytest.mark.parametrize("name", ["alpha", "beta", "weight"])
def test_a_bad_parameter_is_named(name, bad):
    with pytest.raises(ValueError, match=rf"{name}\[1\] is"):
        Sampler(**{"alpha": [1, 1], "beta": [1, 1], "weight": [1, 1], name: [1, bad]})


def test_parameters_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="weight must hold one number for each product"):
        Sampler([1, 2], [1, 2], [1])


def test_a_negative_count_is_refused():
    with pytest.raises(ValueError, match="count"):
        Sampler([1, 2], [1, 2], [1, 1]).top(0, -1)
