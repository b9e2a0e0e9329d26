"""Each flow in a real browser, against a real server. Any console error fails the test."""

import os
import re
import shutil
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

PLAYER = "151603712"
QUIET = "gpu quic background-networking component-update sync"
COVER = '<svg xmlns="http://www.w3.org/2000/svg" width="460" height="215"/>'
MARKUP = "<img src=x onerror=alert(1)>\"'&"
ODD_IDS = ["..", "a/b?c#d", "100%", "名前", "9007199254740993", MARKUP]

expect.set_options(timeout=60_000)  # a view's first use may compile its kernels


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no chromium on PATH: install it to test the pages"
        )
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def tab(browser):
    """`tab(url, **options)` opens a page. Requests for outside covers are answered here, and go nowhere."""
    contexts, errors = [], []

    def answer(route):
        route.fulfill(content_type="image/svg+xml", body="broken" if "broken" in route.request.url else COVER)

    def start(url, **options):
        contexts.append(context := browser.new_context(base_url=url, **options))
        context.route(lambda address: urlsplit(address).hostname != "127.0.0.1", answer)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(url)
        return page

    yield start
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="module")
def steam(browser, serve, real_data):
    folder = real_data / "steam"
    return serve(folder / "steam-200k.csv", "--items", folder / "store.csv", "--model", "item-knn")


@pytest.fixture(scope="module")
def bare_steam(browser, serve, real_data):
    return serve(real_data / "steam" / "steam-200k.csv", "--model", "user-knn")


@pytest.fixture(scope="module")
def films(browser, serve, real_data):
    return serve(real_data / "ml-100k", "--model", "item-knn")


@pytest.fixture(scope="module")
def odd(browser, serve, tmp_path_factory):
    """Users and items whose ids trouble addresses and markup. Each user lacks the item of their own name."""
    folder, pairs = tmp_path_factory.mktemp("odd"), [(u, i) for u in ODD_IDS for i in ODD_IDS if u != i]
    plays = pl.DataFrame(pairs, ["user", "item"], orient="row").with_row_index("hours", 1)
    links = ["javascript:alert(1)", *["https://shop.example/"] * 5]
    images = ["https://shop.example/broken.png", *["https://shop.example/fine.png"] * 5]
    items = pl.DataFrame({"item": ODD_IDS, "genres": "<b>bold</b>", "link": links, "image": images})
    plays.write_csv(folder / "plays.csv")
    items.write_csv(folder / "items.csv")
    return serve(folder / "plays.csv", "--items", folder / "items.csv", "--model", "item-knn")


@pytest.fixture(scope="module")
def sample(browser, serve, plays):
    return serve(plays, "--model", "item-knn")


def listed(page, section="#list"):
    return [card.get_attribute("data-item") for card in page.locator(f"{section} [data-item]").all()]


def rows_of(real_data, user):
    names = ["user", "item", "event", "hours", "zero"]
    rows = pl.read_csv(real_data / "steam" / "steam-200k.csv", has_header=False, new_columns=names)
    return rows.filter(user=int(user))


@pytest.mark.parametrize("site", ["steam", "bare_steam"])
def test_a_typed_id_gives_a_pie_of_real_hours_above_ten_new_games(tab, site, request, real_data):
    page, own = tab(request.getfixturevalue(site)), rows_of(real_data, PLAYER)
    page.get_by_role("combobox").fill(PLAYER)
    page.keyboard.press("Enter")
    pie = page.get_by_role("img", name="Hours by genre")
    expect(pie).to_be_visible()
    hours = [
        float(cell) for cell in page.locator(".legend").first.locator("td:nth-child(2)").all_inner_texts()
    ]
    assert sum(hours) == pytest.approx(own.filter(event="play")["hours"].sum(), abs=0.05 * len(hours))
    assert pie.locator("path").count() == len(hours) > 3
    assert len(set(listed(page)) - set(own["item"])) == 10
    assert page.locator("#list").bounding_box()["y"] > pie.bounding_box()["y"]
    assert listed(page, "#backlog")
    assert set(listed(page, "#backlog")) <= set(own["item"]) - set(own.filter(event="play")["item"])


def test_a_slice_filters_the_list_and_each_view_has_its_own_address(tab, steam):
    page = tab(f"{steam}/users/{PLAYER}")
    everything = listed(page)
    page.locator(".pie text").first.click()
    expect(page).to_have_url(re.compile(r"\?genre=RPG$"))
    expect(page.locator("#list .card .tags", has_text="RPG")).to_have_count(10)
    filtered = listed(page)
    assert filtered != everything
    assert listed(tab(page.url)) == filtered
    page.go_back()
    expect(page.locator("#all-genres")).to_have_count(0)
    assert listed(page) == everything


def test_the_variety_slider_works_by_keyboard_and_keeps_the_focus(tab, films):
    page = tab(f"{films}/users/1")
    plain = listed(page)
    page.get_by_role("slider").press("End")
    expect(page).to_have_url(re.compile("variety=1"))
    expect(page.get_by_role("slider")).to_be_focused()
    assert listed(page) != plain


def test_viewers_like_you_opens_a_neighbor_table_that_adds_up(tab, films):
    page = tab(f"{films}/users/1")
    expect(page.locator(".prediction").first).to_have_text(re.compile(r"[\d.]+ stars predicted"))
    page.get_by_role("link", name="Viewers like you").click()
    page.get_by_text("See who").first.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_text("The exact arithmetic").click()
    expect(dialog.get_by_role("columnheader", name="Similarity")).to_be_visible()
    cells = dialog.locator("#arithmetic").locator("td.plot + td, tfoot th + td").all_inner_texts()
    *parts, score = [float(cell.replace("\N{MINUS SIGN}", "-")) for cell in cells]
    assert len(parts) > 5
    assert sum(parts) == pytest.approx(score, abs=0.0005 * len(cells))
    page.keyboard.press("Escape")
    page.get_by_role("link", name="By genre").click()
    expect(page.locator("#weights").get_by_role("row", name="Children's")).to_be_visible()


def test_search_forgives_a_typo_and_leads_to_an_item_with_its_audience(tab, films):
    page = tab(films)
    page.get_by_role("combobox").fill("star wras")
    expect(page.get_by_role("option").first).to_contain_text("Star Wars (1977)")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Viewers by rating")).to_be_visible()
    page.get_by_text("Show as a table").click()
    assert page.locator("details td").all_inner_texts() == ["9", "16", "57", "176", "325"]
    expect(page.locator(".card").first).to_contain_text("Return of the Jedi")
    page.goto("/")
    page.get_by_role("link", name="Random viewer").click()
    expect(page.get_by_role("img", name="Ratings by genre")).to_be_visible()


def test_picked_titles_give_a_list_at_once(tab, steam):
    page = tab(f"{steam}/me")
    page.get_by_role("combobox", name="Add a title").fill("terar")
    page.get_by_role("option", name="Terraria").first.click()
    expect(page.locator("#list .reason").first).to_contain_text("Because you like Terraria")
    first = listed(page)[0]
    page.locator("#add1").click()
    expect(page.locator("#picks .chip")).to_have_count(2)
    assert first not in listed(page)
    page.get_by_role("link", name="Remove Terraria").click()
    expect(page.locator("#picks .chip")).to_have_count(1)


def upload(page):
    content = b"Game,Hours\r\nportal 2,30\r\nTERRARIA,120\r\nSpore,5\r\nFar Cry 3,0\r\nMy own game,3\r\n"
    page.set_input_files("#file", {"name": "library.csv", "mimeType": "text/csv", "buffer": content})


def test_an_uploaded_library_outlasts_a_filter_and_a_trip_to_another_page(tab, steam):
    page = tab(f"{steam}/me")
    upload(page)
    expect(page.locator("#unmatched")).to_contain_text("My own game")
    assert listed(page, "#backlog") == ["Far Cry 3"]
    page.locator(".legend").get_by_role("button", name="Indie").click()
    expect(page.locator("#all-genres")).to_be_visible()
    filtered = listed(page)
    page.locator("#list h3 a").first.click()
    expect(page.get_by_role("heading", name="Its audience")).to_be_visible()
    page.go_back()
    expect(page.locator("#all-genres")).to_be_visible()
    assert listed(page) == filtered


def test_without_scripts_forms_and_links_do_the_same_work(tab, steam):
    page = tab(f"{steam}/me", java_script_enabled=False)
    upload(page)
    page.get_by_role("button", name="Upload").click()
    page.locator(".legend").get_by_role("button", name="Indie").click()
    page.get_by_role("slider").press("End")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("output")).to_have_text("100%")
    expect(page.locator("#all-genres")).to_be_visible()
    page.locator("#why1").click()
    expect(page.locator("#factors")).to_contain_text("Terraria")
    page.get_by_role("combobox").fill("half life")
    page.keyboard.press("Enter")
    expect(page.locator(".card h3").first).to_have_text("Half-Life")


def test_likes_and_dismissals_change_the_list_and_can_be_undone(tab, steam):
    page = tab(f"{steam}/users/59945701")
    before = listed(page)
    page.locator("#use1").click()
    expect(page.locator(".toast")).to_contain_text("Liked")
    second = listed(page)[0]
    page.locator("#dismiss1").click()
    expect(page.locator(".toast")).to_contain_text("Not interested")
    assert not {before[0], second} & set(listed(page))
    page.locator(".toast").get_by_role("button", name="Undo").click()
    expect(page.locator("#feedback li")).to_have_count(1)
    page.reload()
    page.locator("#feedback").get_by_role("button", name="Undo").click()
    expect(page.locator("#feedback")).to_have_count(0)
    assert listed(page) == before


def test_quality_appears_by_itself_beside_the_baseline(tab, films):
    page = tab(f"{films}/quality")
    expect(
        page.get_by_role("heading", name=re.compile(r"(better than|times as good as) the baseline"))
    ).to_be_visible()
    expect(page.locator("#discoveries").get_by_role("rowheader")).to_have_text(["item-knn", "popular"])


def test_no_page_is_wider_than_a_phone_and_a_chosen_theme_lasts(tab, steam):
    page = tab(steam, viewport={"width": 320, "height": 640}, color_scheme="dark")
    for address in ("/", f"/users/{PLAYER}?view=genres", "/items/Portal%202", "/me?item=Spore"):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 24)")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 245, 240)")


def test_any_id_reaches_its_page_and_stays_text(tab, odd):
    page = tab(odd)
    for id in ODD_IDS:
        page.get_by_role("combobox").fill(id)
        page.get_by_role("option").first.click()
        expect(page.locator("h1")).to_have_text(f"{page.locator('.finder').get_attribute('data-user')} {id}")
        expect(page.locator(".legend tbody th")).to_have_text("<b>bold</b>")
        assert listed(page) == [id]
        page.locator("#list h3 a").click()
        expect(page.get_by_role("heading", name="Its audience")).to_be_visible()
        expect(page.locator("h1")).to_contain_text(id)


def test_a_cover_that_fails_leaves_its_tile_and_only_http_links_lead_out(tab, odd):
    page = tab(odd)
    bad, good = page.locator('[data-item=".."]'), page.locator('[data-item="100%"]')
    good.scroll_into_view_if_needed()
    expect(good.locator("img.loaded")).to_be_visible()
    expect(good.locator(".out")).to_have_attribute("href", "https://shop.example/")
    expect(bad.locator("img, .out")).to_have_count(0)
    expect(bad.locator(".art svg")).to_be_visible()


def test_a_phone_shows_what_each_neighbor_adds_without_scrolling(tab, steam):
    page = tab(f"{steam}/users/{PLAYER}?view=neighbors&why=Portal", viewport={"width": 390, "height": 800})
    expect(page.locator("td.plot + td").first).to_be_in_viewport(ratio=1)


def test_signing_in_puts_the_token_in_no_address_and_is_asked_again_when_it_lapses(browser, serve, plays):
    with browser.new_context(base_url=serve(plays, "--model", "popular", "--token", "secret")) as context:
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto("/users/1")
        page.get_by_label("Enter the token").fill("secret")
        page.keyboard.press("Enter")
        expect(page.locator("#list")).to_be_visible()
        context.clear_cookies()
        page.locator("#why1").click()
        page.wait_for_url(re.compile("why="))
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert not any("secret" in address for address in asked)


def test_a_double_click_on_like_likes_one_game(tab, sample):
    page = tab(f"{sample}/users/2")
    first = listed(page)[0]
    page.locator("#use1").scroll_into_view_if_needed()
    box = page.locator("#use1").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator(".toast")).to_contain_text("Liked")
    expect(page.locator("html")).to_have_attribute("aria-busy", "false")
    assert listed(page, "#feedback") == [first]


def test_two_quick_likes_both_become_picks(tab, sample):
    page = tab(f"{sample}/me?item=Terraria")
    wanted = ["Terraria", *listed(page)[:2]]
    page.evaluate("for (const id of ['add1', 'add2']) document.getElementById(id).click()")
    expect(page.locator("#picks .chip")).to_have_text(wanted)


def test_back_closes_why_and_the_next_one_opens_at_its_top(tab, sample):
    page = tab(f"{sample}/users/1", viewport={"width": 390, "height": 500})
    dialog = page.get_by_role("dialog")
    page.locator("#why1").click()
    dialog.get_by_text("The exact arithmetic").click()
    dialog.get_by_role("rowheader", name="Score").scroll_into_view_if_needed()
    assert dialog.evaluate("dialog => dialog.scrollTop") > 0
    page.go_back()
    expect(dialog).to_be_hidden()
    expect(page).to_have_url(f"{sample}/users/1")
    page.locator("#why2").click()
    expect(dialog.get_by_role("heading", level=1)).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{sample}/users/1")


def test_on_a_phone_choosing_a_genre_brings_its_list_into_view(tab, sample):
    page = tab(f"{sample}/users/1", viewport={"width": 390, "height": 700})
    page.locator("#slice1").click()
    expect(page.locator("#all-genres")).to_be_in_viewport()
    expect(page.locator("#list .card").first).to_be_in_viewport()


def test_corrections_survive_a_reload_and_start_over_forgets_the_library(tab, sample):
    page = tab(f"{sample}/me")
    content = b"Game,Hours\nportal 2,30\nzzqq,3\nqqzz,4\n"
    page.set_input_files("#file", {"name": "library.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Search for zzqq").click()
    page.get_by_role("combobox", name="Search for the right title").fill("terra")
    page.get_by_role("option", name="Terraria").click()
    expect(page.locator("#favorites")).to_contain_text("Terraria")
    page.reload()
    expect(page.locator("#favorites")).to_contain_text("Terraria")
    expect(page.locator("#unmatched [data-line]")).to_have_text([re.compile("qqzz")])
    page.get_by_role("link", name="Start over").click()
    expect(page.locator("#file")).to_be_attached()
    page.reload(wait_until="networkidle")
    expect(page.get_by_role("heading", level=1)).to_have_text("Recommend for me")
