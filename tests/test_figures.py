"""What the figures show, and how a notebook shows a scan."""

import io
import re
from functools import cache
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex

import condep
from condep._base.figures import BLUE, ORANGE

matplotlib.use("agg")
KINDS = ("top", "forest", "heatmap", "network", "qq")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@cache
def survey():
    """Simulated: b goes with a, c avoids a, and d and e are noise. Age drives a and y."""
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 80, 600)
    a = rng.random(600) < age / 100
    b, c = (rng.random(600) < np.where(a, high, 1 - high) for high in (0.8, 0.3))
    d, e = rng.random((2, 600)) < 0.5
    flags = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e}).astype(int)
    return flags.assign(age=age, y=age / 20 + a + rng.normal(size=600), site=np.arange(600) % 15)


@cache
def scan():
    return condep.independence_scan(survey(), list("abcde"), rng=0)


def texts(labels):
    return [label.get_text() for label in labels]


def drawn_text(figure):
    """Return the lines of text in the picture. Mathematics would be split into its letters."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture := io.BytesIO(), format="svg")
    root = ElementTree.fromstring(picture.getvalue())
    return [element.text or "" for element in root.findall(".//{*}text")]


def test_bars_show_each_effect_with_its_sign():
    table, panel = scan().table, scan().plot().axes[0]
    assert texts(panel.get_yticklabels()) == list(table.x1 + ", " + table.x2)
    assert [bar.get_width() for bar in panel.patches] == pytest.approx(np.log(table.effect))
    assert [to_hex(bar.get_facecolor()).upper() for bar in panel.patches[:2]] == [ORANGE, BLUE]
    is_solid = [bar.get_facecolor()[3] == 1 for bar in panel.patches]
    assert is_solid == list(table.pvalue_adjusted <= 0.05)
    ticks = [float(text) for text in texts(panel.get_xticklabels())]
    assert 1 in ticks
    assert np.exp(panel.get_xticks()) == pytest.approx(ticks, rel=0.01)


def intervals(panel):
    return np.array([line.get_xdata() for line in panel.lines if line.get_marker() == "None"][:-1])


def test_a_forest_shows_the_intervals():
    limits = scan().table[["effect_low", "effect_high"]].head(4).to_numpy()
    assert np.exp(intervals(scan().plot("forest", rows=4).axes[0])) == pytest.approx(limits)


def test_each_kind_of_effect_has_its_own_scale_and_no_row_is_lost():
    result = condep.independence_scan(survey(), ["a", "b", "y", "site"], rng=0)
    panels = {p.get_xlabel(): texts(p.get_yticklabels()) for p in result.plot("forest").axes}
    assert panels["Odds ratio"] == ["a, b"]
    assert panels["Partial rank correlation"] == ["a, y", "b, y"]
    assert sum(map(len, panels.values())) == 6


def test_a_heat_map_shows_only_the_columns_with_findings():
    panel = scan().plot("heatmap").axes[0]
    assert texts(panel.get_xticklabels()) == ["a", "b"]
    assert texts(panel.get_yticklabels()) == ["b", "c"]
    effects, grid = scan().table.set_index(["x1", "x2"]).effect, panel.images[0].get_array()
    assert np.exp(grid.compressed()) == pytest.approx(effects[[("a", "b"), ("a", "c"), ("b", "c")]])
    assert panel.images[0].norm(0) == 0.5


def test_a_network_joins_the_pairs_that_pass():
    panel = scan().plot("network").axes[0]
    nodes = {tuple(np.round(label.xy, 6)): label.get_text() for label in panel.texts}
    edges = {
        "".join(sorted(nodes[tuple(end.round(6))] for end in line.get_xydata()[[0, -1]])): line
        for line in panel.lines
        if len(line.get_xdata()) > 1
    }
    table = scan().table
    assert set(edges) == set((table.x1 + table.x2)[table.pvalue_adjusted <= 0.05])
    assert (edges["ab"].get_color(), edges["ac"].get_color()) == (ORANGE, BLUE)
    assert edges["ab"].get_linewidth() > edges["ac"].get_linewidth()


@pytest.mark.parametrize("kind", ["heatmap", "network"])
def test_a_scan_without_findings_says_so(kind):
    title = condep.independence_scan(survey(), list("cde")).plot(kind).axes[0].get_title()
    assert re.search("No pair has|none has", title)


def test_an_effect_names_the_levels_that_a_reader_could_not_guess():
    data = survey().assign(a=lambda d: d.a.map({0: "north", 1: "south"}))
    panel = condep.independence_scan(data, ["a", "b"]).plot("forest").axes[0]
    assert texts(panel.get_yticklabels()) == ["a (south vs north), b"]


@pytest.mark.parametrize("kind", KINDS[:4])
def test_endless_odds_ratios_are_drawn(kind):
    data = survey()[["a", "b"]].assign(same=lambda d: d.a, opposite=lambda d: 1 - d.a)
    assert any("∞" in text for text in drawn_text(condep.independence_scan(data).plot(kind)))


def test_many_strata_get_a_pooled_panel(monkeypatch):
    data = survey()
    observed = pd.crosstab(data.a, data.b).to_numpy().ravel()
    tables = (pd.crosstab(rows.a, rows.b).to_numpy() for _, rows in data.groupby("site"))
    expected = sum(np.outer(t.sum(axis=1), t.sum(axis=0)) / t.sum() for t in tables).ravel()
    # A large table lists no empty cell, whose expected count still belongs in the sum.
    monkeypatch.setattr("condep._tests.independence.where.MAX_LISTED_CELLS", 0)
    (panel,) = condep.independence_test(data, ["a", "b"], given="site").plot().axes
    assert "All 15 strata" in panel.get_title()
    assert [6 * bar.get_width() for bar in panel.patches] == pytest.approx([*observed, *expected])


def test_the_regression_test_draws_crude_and_adjusted_effects_on_the_same_rows():
    data = survey().assign(age=lambda d: d.age.mask(d.index < 200))
    result = condep.independence_test(data, ["a", "y"], given="age")
    crude = condep.independence_test(data.dropna(), ["a", "y"])
    (panel,) = result.plot().axes
    assert texts(panel.get_yticklabels()) == ["a, y, crude", "a, y, adjusted"]
    limits = [(test.effect.low, test.effect.high) for test in (crude, result)]
    assert intervals(panel) == pytest.approx(np.array(limits))


def test_columns_without_an_effect_size_show_their_pvalue():
    result = condep.independence_test(survey(), ["site", "y"])
    (point,) = [line for line in result.plot().axes[0].lines if line.get_marker() == "s"]
    assert point.get_xdata() == pytest.approx(-np.log10(result.pvalue))


def test_a_skewed_variable_gets_a_rank_axis():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    skewed = np.exp(3 * x)
    result = condep.mic(skewed, x + noise)
    panel = result.plot().axes[0]
    assert "rank scale" in panel.get_xlabel()
    assert panel.get_yscale() == "linear"
    places = panel.xaxis.get_transform().transform(np.sort(skewed))
    assert np.diff(places) == pytest.approx(1 / 300)
    assert len(panel.get_xticks()) == 5
    assert result.plot(ranks=False).axes[0].get_xscale() == "linear"
    assert "rank scale" in result.plot(ranks=True).axes[0].get_ylabel()


NAMES = {"a": "_$a$", "b": r"$\b{$", "y": "_$y$"}


def plots():
    def data():
        return survey().rename(columns=NAMES)

    def series(*names):
        return (data()[name] for name in names)

    def of_scan(kind):
        return lambda **ax: condep.independence_scan(data(), [a, b, "c"]).plot(kind, **ax)

    a, b, y = NAMES.values()
    results = {
        "table": lambda: condep.independence_test(data(), [a, b], given="c"),
        "regression": lambda: condep.independence_test(data(), [a, b, y], given="age"),
        "shares": lambda: condep.interaction_test(data(), [b, a], target="c"),
        "classes": lambda: condep.interaction_test(data(), [b, a], target=y, bins=3),
        "means": lambda: condep.interaction_test(data(), [b, a], target=y),
        "mic": lambda: condep.mic(*series(y, "age")),
        "strata": lambda: condep.interaction_mic(*series(y, "age", a), n_resamples=0),
        "residuals": lambda: condep.residual_distance_correlation(
            *series(y, a, "age"), n_resamples=0
        ),
    }
    of_results = {name: lambda f=f, **ax: f().plot(**ax) for name, f in results.items()}
    return of_results | {kind: of_scan(kind) for kind in KINDS}


@pytest.mark.parametrize("name", plots())
def test_every_plot_draws_in_given_axes_and_keeps_names_as_text(name):
    figure, (ax, other) = pyplot.subplots(1, 2)
    other.set_axis_off()
    assert plots()[name](ax=ax) is figure
    assert pyplot.get_fignums() == [figure.number]
    assert figure.axes == [ax, other]
    assert (other.has_data(), figure.legends, figure.get_suptitle()) == (False, [], "")
    assert ax.has_data() or all(panel.has_data() for panel in ax.child_axes)
    assert name == "qq" or any(re.search(r"_\$[ay]\$", text) for text in drawn_text(figure))


@pytest.mark.parametrize(
    ("options", "error", "match"),
    [
        ({"kind": "pie"}, ValueError, "network"),
        ({"by": "size"}, ValueError, "effect"),
        ({"kind": "forest", "by": "pvalue"}, ValueError, "shows effects"),
        ({"kind": "forest", "rows": 201}, ValueError, "200"),
        ({"ax": [1, 2]}, TypeError, "one Matplotlib Axes"),
    ],
)
def test_bad_options_are_refused(options, error, match):
    with pytest.raises(error, match=match):
        scan().plot(**options)


def test_a_notebook_shows_a_scan_as_a_table_of_text():
    names = {"a": "<img src=x>", "b": r"$b$ \(c\)"}
    result = condep.independence_scan(survey().rename(columns=names), exclude=["age", "y"])
    page = ElementTree.fromstring(html := result._repr_html_())
    cells = [
        ["".join(cell.itertext()) for cell in row] for row in page.findall("table")[1].iter("tr")
    ]
    assert cells[0][:3] == ["x1", "x2", "n"]
    assert cells[1][:3] == [*names.values(), "600"]
    assert len(cells) == 11
    assert "5 more rows" in html
    assert not re.search(r"\$[^<]*\$|\\\(|<img", html)
