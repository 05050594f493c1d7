import io
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from ranker.simulation import Bestsellers, Catalogue, Market, Policy, Shop
from ranker.simulation.comparison import compare
from ranker.stats.textbook import summarise
from ranker.stats.types import DAY


def simulate(*arguments):
    output = io.StringIO()
    call_command("simulate", *arguments, stdout=output)
    return output.getvalue()


def test_the_simulation_imports_without_django():
    check = "import sys, ranker.simulation; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_shoppers_buy_what_they_clicked_as_often_as_expected():
    batches = list(Shop(Catalogue.invent(100, 1), Market(20, 40_000, 0.05, delay_hours=1), 1).serve(Bestsellers))
    at, slate, seen, clicked, bought, bought_at, view = (
        np.concatenate([getattr(batch, name) for batch in batches])
        for name in ("at", "slate", "seen", "clicked", "bought", "bought_at", "bought_view")
    )
    assert len(at) == 40_000 and (np.diff(at) >= 0).all() and (seen >= clicked).all()
    assert (clicked[view] & (slate[view] == bought[:, None])).any(axis=1).all()
    assert (bought_at > at[view]).all()
    assert len(bought) == pytest.approx(sum(batch.earned * len(batch.at) for batch in batches), rel=0.06)


def test_a_view_earns_one_success_and_only_within_the_window():
    catalogue = Catalogue.invent(3, 1)
    batch = next(Shop(catalogue, Market(1, 10, batches=1), 1).serve(Bestsellers))
    clicked_at = batch.now - DAY * np.array([0, 0, 8])
    batch = replace(batch, bought=np.array([0, 0, 1]), bought_view=np.array([4, 4, 5]), bought_clicked_at=clicked_at)
    policy = Policy(catalogue, 1)
    policy.learn(batch)
    policy.learn(batch)
    assert policy.posterior.own_sales == pytest.approx([1, 0, 0], abs=0.01)


def test_endcap_loses_far_fewer_sales_than_the_textbook_or_bestsellers():
    sales = compare(500, Market(30, 60_000, 0.03, batches=40), range(2)).sales
    lost = {name: sales["True order"].sum() - each.sum() for name, each in sales.items()}
    assert lost["Endcap"] < 0.7 * min(lost["Textbook"], lost["Bestsellers"])


def test_intervals_cover_the_true_rates_overall_and_among_the_most_shown():
    covered = {"all": [], "most shown": [], "too narrow": []}
    for seed in range(4):
        catalogue = Catalogue.invent(400, seed)
        shop = Shop(catalogue, Market(30, 40_000, 0.04, batches=30, turnover=0, delay_hours=5), seed)
        policy = Policy(catalogue, seed)
        shown = sum(np.bincount(b.slate[b.seen], minlength=400) for b in shop.serve(lambda *_, p=policy: p))
        for name, narrowing in (("all", 1), ("too narrow", 2)):
            _, low, high = summarise(narrowing * policy.posterior.alpha, narrowing * policy.posterior.beta)
            covered[name].append((low <= shop.rates()) & (shop.rates() <= high))
        covered["most shown"].append(covered["all"][-1][np.argsort(-shown)[:48]])
    assert 0.90 <= np.mean(covered["all"]) <= 0.98
    assert 0.90 <= np.mean(covered["most shown"]) <= 0.98
    assert np.mean(covered["too narrow"]) < 0.90


def test_the_command_shows_progress_a_table_and_charts_without_a_database(tmp_path, capsys):
    chart = tmp_path / "chart.svg"
    text = simulate("--products=60", "--daily-visitors=1,000", "--conversion=2,5%", "--shops=1", f"--svg={chart}")
    assert "1,000 visitors a day, 2.5% conversion" in text
    assert [line[:12].strip() for line in text.splitlines()[3:7]] == ["True order", "Endcap", "Textbook", "Bestsellers"]
    assert "100% |" in text and "EEE" in text
    assert "Simulating" in capsys.readouterr().err
    assert "Bestsellers" in list(ElementTree.parse(chart).getroot().itertext())


def test_the_smallest_shop_runs():
    assert "Endcap" in simulate("--products=2", "--daily-visitors=1", "--days=1", "--shops=1", "--conversion=50%")


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--products=0", "from 2 to 100,000"),
        ("--days=soon", "whole number"),
        ("--conversion=2", "2% or 0.02"),
        ("--conversion=nan", "2% or 0.02"),
        ("--daily-visitors=5000000", "the limit is 20,000,000"),
        ("--svg=/no/such/folder/chart.svg", "no folder"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(argument, message):
    with pytest.raises(CommandError, match=message):
        simulate(argument)
