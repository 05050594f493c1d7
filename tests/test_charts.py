from datetime import date
from xml.etree import ElementTree

import numpy as np
import pytest
from django.template import Context, Template
from hypothesis import given
from hypothesis import strategies as st

from ranker import charts

MARKUP = '"><script>alert(1)</script>'


def texts(figure):
    return [element.text for element in ElementTree.fromstring(figure).iter("text")]


def test_labels_stay_text_and_a_template_prints_the_chart_as_it_is():
    axis = charts.Axis(MARKUP, lambda _: MARKUP)
    figure = charts.chart([charts.line([0, 1], [1, 2], MARKUP, MARKUP)], MARKUP, axis, axis, [(0.5, MARKUP)])
    assert "<script" not in figure
    assert set(texts(figure)) == {MARKUP}
    assert Template("{{ figure }}").render(Context({"figure": figure})) == figure


def test_points_land_where_the_axes_say():
    figure = charts.chart([charts.line([0, 5, 10], [0, 1, 4])], "", y=charts.Axis(high=4))
    assert 'd="M0.00 100.00 50.00 75.00 100.00 0.00' in figure
    assert texts(figure) == ["0", "1", "2", "3", "4", "0", "2", "4", "6", "8", "10"]


def test_a_missing_value_leaves_a_gap():
    path = ElementTree.fromstring(charts.chart([charts.line(range(5), [1, 2, np.nan, 2, 1])], "")).find(".//path")
    assert path.get("d").count("M") == 2


def test_days_are_labelled_as_dates():
    first, last = date(2030, 2, 26), date(2030, 3, 2)
    bars = charts.bars(range(first.toordinal(), last.toordinal() + 1), 1)
    figure = charts.chart([bars], "", charts.date_axis(first, last), charts.Axis(ticks=()))
    assert texts(figure) == ["26 Feb", "27 Feb", "28 Feb", "1 Mar", "2 Mar"]


def test_a_beta_curve_is_a_density():
    curve = charts.beta_curve(3, 900)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.01)


@given(st.floats(1e-6, 1e9), st.floats(1e-6, 1e9), st.lists(st.floats(-1e12, 1e12) | st.just(np.nan), max_size=6))
def test_any_data_gives_a_well_formed_chart(alpha, beta, values):
    for series in (charts.beta_curve(alpha, beta), charts.bars(range(len(values)), values), charts.area(values, 1)):
        figure = charts.chart([series], "")
        assert ElementTree.fromstring(figure).tag == "figure"
        assert "nan" not in figure
