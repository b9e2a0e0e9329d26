import re
from dataclasses import replace

import polars as pl
import pytest

import likemind as lm
from likemind.evaluation.report import render


@pytest.fixture(scope="module")
def comparison():
    return lm.compare(lm.sample(players=400), ["item-knn", "user-pearson"], variety=0.5)


def chart(page, caption):
    """Each bar's label, and its width in percent."""
    table = re.search(rf"<caption[^>]*>{caption}</caption>(.*?)</table>", page, re.S)[1]
    return {name: float(width) for name, width in re.findall(r'"row">(.*?)<.*? width="(.*?)%', table, re.S)}


def test_bars_are_in_proportion_to_the_scores_and_carry_their_intervals(comparison):
    page, table = render(comparison), comparison.table
    bars = chart(page, "nDCG of each model")
    assert list(bars) == table.sort("ndcg", descending=True)["model"].to_list()
    for model, ndcg, low, high in table["model", "ndcg", "ndcg_low", "ndcg_high"].rows():
        assert bars[model] == pytest.approx(100 * ndcg / table["ndcg_high"].max(), abs=0.01)
        assert f"{low:.3f}\N{EN DASH}{high:.3f}" in page
    assert set(chart(page, "RMSE of each model")) == set(table.drop_nulls("rmse")["model"])


def test_every_slice_has_a_chart_and_wide_taste_shows_what_variety_does(comparison):
    page = render(comparison)
    for name in comparison.slices["slice"].unique():
        assert len(chart(page, f"nDCG for {name}")) == comparison.table.height
    gaps = chart(page, "Genre gap for wide taste")
    assert gaps["item-knn + variety 0.5"] < gaps["item-knn"]


def test_only_supported_differences_are_ticked(comparison):
    supported = comparison.differences["supported"]
    assert 0 < supported.sum() < len(supported)
    assert render(comparison).count("✓") == supported.sum()


def test_the_headline_claims_no_more_than_the_tests_support():
    data = lm.sample(players=400)
    assert "item-knn makes the best lists" in render(lm.compare(data, ["item-knn"]))
    assert "leads, but not clearly" in render(lm.compare(data, [lm.Popular(damping=6)]))
    assert "popular is the only model measured" in render(lm.compare(data, ["popular"]))


def test_the_page_loads_nothing_and_names_stay_text(comparison):
    page = render(replace(comparison, name='<script src="x">'))
    assert "&lt;script" in page
    assert not re.search(r"<(script|link|img)|url\(|@import|https?:", page)


def test_a_report_is_written_for_a_handful_of_plain_events(tmp_path):
    events = pl.DataFrame({"user": list("aaabbbcccd"), "item": list("xyzxywxzwx")})
    lm.evaluate(events, ["item-knn"], n=[2, 3], report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert set(chart(page, "nDCG of each model")) == {"popular", "item-knn"}
    assert "RMSE" not in page
    assert "Hit rate@3" in page
