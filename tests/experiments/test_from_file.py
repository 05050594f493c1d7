import io
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from benchmarks.mixture import visitors
from ranker.stats.ab import hmc
from ranker.tables import xlsx_bytes

COLUMNS = ("--variant", "banner", "--converted", "bought")
TIMED = ("--seconds", "time")


@pytest.fixture
def analyse(tmp_path):
    """These tests have no database, so any query fails them."""

    def run(content, *options, text=False):
        path = tmp_path / "test.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        out = io.StringIO()
        call_command("analyze_experiment", str(path), *COLUMNS, *options, *["--json"] * (not text), stdout=out)
        return " ".join(out.getvalue().split()) if text else json.loads(out.getvalue())

    return run


def counted(**variants):
    rows = (f"{name},{i < bought}\n" for name, (bought, size) in variants.items() for i in range(size))
    return "banner,bought\n" + "".join(rows)


def timed(variant, converted, seconds):
    rows = zip(np.take(["grey", "green"], variant), converted, seconds, strict=True)
    return "banner,bought,time\n" + "".join(f"{name},{bought},{time:.2f}\n" for name, bought, time in rows)


@pytest.fixture(scope="module")
def green_keeps_fewer():
    return timed(*visitors(2_000, np.random.default_rng(0), shares=(0.9, 0.5), rates=(0.5, 0.9)))


def test_rates_are_those_of_the_uniform_prior(analyse):
    result = analyse(counted(grey=(9, 48), green=(19, 48)))
    grey, green = (result["all_visitors"]["variants"][name] for name in ("grey", "green"))
    assert (grey["mean"], green["mean"]) == pytest.approx((0.2, 0.4), abs=0.002)
    assert green["interval"] == pytest.approx([0.270, 0.538], abs=0.004)
    assert green["p_best"] == pytest.approx(0.987, abs=0.003)
    assert "bona_fide" not in result


def test_a_variant_that_sells_better_to_fewer_is_not_called_the_winner(analyse, green_keeps_fewer):
    result = analyse(green_keeps_fewer, *TIMED)
    green = result["bona_fide"]["variants"]["green"]
    assert (green["mean"], green["share"], green["p_best"]) == pytest.approx((0.9, 0.5, 1), abs=0.04)
    assert result["verdict"]["winner"] is None
    assert result["mixture"]["model"] == "per-variant"
    assert result["mixture"]["convergence"]["converged"]
    assert result["mixture"]["notes"][0].startswith("“green” keeps fewer of its visitors")


def test_equal_shares_are_not_said_to_differ(analyse):
    result = analyse(timed(*visitors(2_000, np.random.default_rng(1), shares=(0.7, 0.7))), *TIMED)
    assert result["bona_fide"]
    assert result["mixture"]["notes"] == []


def test_the_shared_model_says_what_it_assumes(analyse, green_keeps_fewer):
    result = analyse(green_keeps_fewer, *TIMED, "--model", "shared")
    assert len({variant["share"] for variant in result["bona_fide"]["variants"].values()}) == 1
    assert "assumes that every variant keeps the same share" in result["mixture"]["notes"][0]


def test_quick_visitors_who_buy_are_pointed_out(analyse):
    file = timed(*visitors(3_000, np.random.default_rng(2), (0.7, 0.7), (0.3, 0.3), accidental_rate=0.3))
    assert "Go by the accidental-buyers model" in analyse(file, *TIMED, text=True)


@pytest.mark.parametrize("clock", [np.asarray, np.floor])
def test_one_group_is_reported_as_one(analyse, clock):
    rng = np.random.default_rng(3)
    result = analyse(
        timed(rng.integers(2, size=3_000), rng.random(3_000) < 0.2, clock(rng.lognormal(1.6, 1, 3_000))), *TIMED
    )
    assert result["bona_fide"] is None
    assert "no second group" in result["mixture"]["sentence"]


def test_a_failed_fit_is_reported_without_figures(analyse, green_keeps_fewer, monkeypatch):
    monkeypatch.setattr(hmc, "_MAX_ROUNDS", 1)
    monkeypatch.setattr(hmc, "_ROUND", 8)
    assert analyse(green_keeps_fewer, *TIMED)["bona_fide"] is None
    said = analyse(green_keeps_fewer, *TIMED, text=True)
    assert "did not converge" in said
    assert "Bona fide" not in said


def test_zero_missing_and_nine_hours_are_all_read(analyse, green_keeps_fewer):
    odd = "".join(f"grey,yes,{time}\n" for time in ("0", "", "NaN", "n/a", "32400", "9:00:00"))
    plain, result = analyse(green_keeps_fewer), analyse(green_keeps_fewer + odd, *TIMED)
    before, after = (each["all_visitors"]["variants"]["grey"]["conversions"] for each in (plain, result))
    assert after == before + 6
    assert "no known time (3)" in result["mixture"]["notes"][-1]


ROWS = [("A", 1), ("A", 0), ("A", 0), ("B", 1), ("B", 1), ("B", 0)]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffBanner;Bought\r\nA;yes\r\na ;No\r\n\r\nA.;NO\r\nB;Yes\r\nb;TRUE\r\nB;false\r\n",
        "Spring test\n\nbought\tbanner\n" + "".join(f"{bought}.0\t{name}\n" for name, bought in reversed(ROWS)),
        ("banner,bought\n" + "".join(f"{name},{bought}\n" for name, bought in ROWS)).encode("utf-16"),
        xlsx_bytes([("banner", "bought"), *ROWS]),
    ],
    ids=["semicolons", "title and tabs", "utf-16", "xlsx"],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(analyse, content):
    assert analyse(content) == analyse(counted(A=(1, 3), B=(2, 3)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("banner,bought\na,yes\nb,maybe\n", (), 'Row 3, column "bought"'),
        ("banner,bought\na,yes\nb,\n", (), "Row 3.*blank"),
        ("banner,bought\na,yes\n,no\n", (), 'Row 3, column "banner"'),
        ("colour,bought\na,yes\n", (), "colour"),
        ("banner,bought\na,yes\nb,no\n", TIMED, "time"),
        ("banner,bought,time\na,yes,-4\nb,no,3\n", TIMED, "Row 2.*negative"),
        ("banner,bought\na,yes\nA,no\n", (), 'has only "a"'),
        ("banner,bought\n", (), "no rows"),
        (counted(**{f"id{n}": (0, 1) for n in range(21)}), (), "more than 20 different values"),
        ("banner,bought\n1,1\n0,0\n", ("--seconds", "bought"), "different columns"),
        ("banner,bought\na,yes\nb,no\n", ("--baseline", "c"), 'no variant "c". It has: a, b'),
        ("banner,bought\na,yes\nb,no\n", ("--split", "a=90"), "such as a=50, b=50"),
        ("banner,bought\na,yes\nb,no\n", ("--split", "a=nan,b=1"), "share above zero"),
        ("banner,bought\na,yes\nb,no\n", ("--html", "/no/such/folder/out.html"), "Cannot write"),
    ],
)
def test_bad_input_is_refused_with_its_cause(analyse, content, options, message):
    with pytest.raises(CommandError, match=message):
        analyse(content, *options)


def test_a_broken_split_withholds_the_verdict_unless_it_was_planned(analyse):
    file = counted(control=(90, 1_800), new=(240, 2_200))
    verdict = analyse(file)["verdict"]
    assert (verdict["status"], verdict["winner"]) == ("broken_split", None)
    assert "“control” has 1,800 visitors where about 2,000 were expected" in verdict["notes"][0]
    assert analyse(file, "--split", "New=55%, control=45%")["verdict"]["winner"] == "new"


def test_the_baseline_is_the_control_even_when_it_is_ahead(analyse):
    file = counted(new=(1, 10), Control=(5, 10))
    assert analyse(file)["baseline"] == "Control"
    assert analyse(file, "--baseline", "NEW")["baseline"] == "new"


def test_the_saved_page_needs_nothing_else_and_keeps_names_as_text(analyse, green_keeps_fewer, tmp_path):
    analyse(green_keeps_fewer.replace("green", "<img src=x>"), *TIMED, "--html", str(tmp_path / "out.html"))
    page = (tmp_path / "out.html").read_text()
    assert not re.search(r"<(script|link|img)|url\(|@import|https?:", page)
    assert page.count('role="img"') == 4
    assert page.index("All visitors") < page.index("Accidental visitors") < page.index("R-hat")


def test_the_page_is_never_written_over_the_data(analyse, tmp_path):
    with pytest.raises(CommandError, match="overwrite"):
        analyse(counted(a=(1, 2), b=(1, 2)), "--html", str(tmp_path / "test.csv"))


@pytest.mark.slow
def test_the_command_runs_where_there_is_no_database(tmp_path):
    (tmp_path / "test.csv").write_text(counted(a=(10, 500), b=(60, 500)))
    env = os.environ | {"ENDCAP_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "shop.settings", "DATABASE_URL": ""}
    command = [sys.executable, "manage.py", "analyze_experiment", tmp_path / "test.csv", *COLUMNS]
    assert subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout.startswith("“b” wins")
    assert not list(tmp_path.glob("*.sqlite3"))
