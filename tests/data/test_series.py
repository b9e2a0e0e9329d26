"""Titles are of one series where people would say so."""

import polars as pl
import pytest

from likemind.data.series import MAX_MEMBERS, Series

FAMILIES = [
    ["Football Manager 2015", "Football Manager 2016 Demo", "FOOTBALL MANAGER"],
    ["Fallout", "Fallout 3", "Fallout New Vegas", "Fallout: Tactics"],
    [
        "Total War: Shogun 2",
        "Total War ATTILA",
        "Total War Battles",
        "Empire: Total War",
        "Napoleon Total War",
    ],
    ["Karate Kid, The (1984)", "Karate Kid, Part II, The (1986)", "The Karate Kid (2010)"],
    ["Harry Potter and the Goblet of Fire (2005)", "Harry Potter and the Half-Blood Prince (2009)"],
    ["Assassin's Creed II", "Assassins Creed Unity"],
    ["F.E.A.R.", "F.E.A.R. 2: Project Origin", "FEAR 3"],
    ["NBA 2K15", "NBA 2K16"],
    ["Call of Duty 2", "Call of Duty - Ghosts"],
    ["Red (2010)", "Red 2 (2013)"],
    ["Ведьмак 2", "Ведьмак 3: Дикая Охота"],
]
ALONE = [
    *("Red Dragon", "Red Eye", "Red Planet", "Red Sonja", "Red Heat", "Call of Juarez"),
    *("PACK OF 12 TISSUES", "PACK OF 72 CAKE CASES", "Man Who Knew, The", "Man Who Fell, The"),
    *("Item 1", "Item 2", "", "!", "!!", None, None),
]


def families(series, titles):
    table = pl.DataFrame({"title": titles, "series": series.numbers}).filter(pl.col("series") >= 0)
    return sorted(table.group_by("series").agg("title")["title"].to_list())


def test_sequels_editions_and_subtitles_are_one_series_and_like_openings_are_not():
    titles = pl.Series([title for family in FAMILIES for title in family] + ALONE)
    series = Series.of(titles)
    assert families(series, titles) == sorted(FAMILIES)
    assert series.largest == 5


def test_very_many_titles_that_begin_alike_are_no_series():
    assert Series.of(pl.Series([f"Spare {number}" for number in range(MAX_MEMBERS + 1)])).largest == 0


@pytest.mark.parametrize("before", [["Portal", "Doom", None], [None, None, None], []])
def test_an_update_gives_what_reading_afresh_would(before):
    after = pl.Series(["Portal", "Quake", "Portal 2", "Quake II", "Doom 3"])
    updated = Series.of(pl.Series(before, dtype=pl.String)).updated(after)
    assert families(updated, after) == [["Portal", "Portal 2"], ["Quake", "Quake II"]]
    assert updated.updated(after) is updated


def test_renaming_again_and_again_keeps_the_numbers_below_that_of_the_items():
    titles = pl.Series(["Portal", "Portal 2", "Doom", "Doom 3"])
    series = Series.of(titles)
    for turn, name in enumerate(["Quake", "Myst", "Thief", "Halo", "Rust"]):
        titles = titles.clone().scatter([turn % 2 * 2, turn % 2 * 2 + 1], [name, f"{name} 2"])
        series = series.updated(titles)
        assert len(families(series, titles)) == 2
        assert series.numbers.max() < len(titles)
