"""What is known of a particular source holds for that source, and for no other table."""

import pytest

import likemind as lm
from likemind.io.reading import inspect, read

PLAYS = "1,{0},purchase,1\n1,{0},play,3\n2,{1},play,12\n2,{0},purchase,1\n"


@pytest.mark.parametrize(
    ("content", "domain", "unit"),
    [
        ("user,track,event,value\n" + PLAYS.format("Blue", "Red"), "items", "plays"),
        ("user,video,event,hours\n" + PLAYS.format("Blue", "Red"), "items", "hours"),
        ("user,game,event,value\n" + PLAYS.format("Blue", "Red"), "games", "hours"),
        ("user,title,action,value\n" + PLAYS.format("Dota 2", "Portal 2"), "games", "hours"),
        (PLAYS.format("Blue", "Red").replace("\n", ",0\n"), "games", "hours"),
    ],
    ids=range(5),
)
def test_plays_and_purchases_are_hours_of_games_only_where_something_says_so(content, domain, unit):
    data = read(content.encode())
    assert (data.about.domain, data.scale.unit) == (domain, unit)
    assert (sorted(data.histories.values), data.events.kinds) == ([0, 3, 12], None)


def test_only_movielens_has_film_genres_in_24_columns(write):
    row = "1|Boot|2020||{}|" + "|".join("0000100001000000000") + "\n"
    log = b"user,item\n1,1\n"
    assert not read(log, row.format("leather").encode()).catalog.has("genres")
    for films in (write(row.format(""), "u.item"), row.format("http://us.imdb.com/M/title").encode()):
        assert read(log, films).catalog.genres.names == ["Children's", "Fantasy"]


def test_recboles_atomic_files_find_each_other(write):
    write("item_id:token\tmovie_title:token_seq\tclass:token_seq\n4\tMade Up\tComedy Drama\n", "d/a.item")
    log = write("user_id:token\titem_id:token\trating:float\n1\t4\t5\n2\t4\t1\n", "d/a.inter")
    for source in (log, log.parent):
        catalog = read(source, user_col="user_id:token").catalog
        assert catalog.table.select("title", "genres").rows() == [("Made Up", ["Comedy", "Drama"])]


def test_shopifys_order_name_is_the_basket():
    header = b"Name,Email,Lineitem quantity,Lineitem name\n"
    assert inspect(header + b"#1,a@x.test,2,Mug\n#1,a@x.test,1,Cap\n#2,a@x.test,1,Mug\n")["baskets"] == 2


@pytest.mark.parametrize("sold", [["S", "M", "T"], ["Shirt - S / Blue", "Shirt - M / Blue", "Mug"]])
def test_each_of_shopifys_variants_is_described_as_its_product_is(sold):
    products = (
        b"Handle,Title,Body (HTML),Tags,Option1 Value,Option2 Value,Variant SKU,Variant Price,Image Src\n"
        b"shirt,Shirt,<p>Light</p><p>cool &amp; <b>dry</b></p>,linen,S,Blue,S,20.00,a.jpg\n"
        b"shirt,,,,M,Blue,M,22.00,b.jpg\nshirt,,,,,,,,c.jpg\nmug,Mug,,,Default Title,,T,5.00,\n"
    )
    data = read({"customer": [1, 1, 1, 2, 2, 3], "item": [*sold, *sold[:2], sold[0]]}, products)
    assert data.titles_or_ids.to_list() == ["Shirt - S / Blue", "Shirt - M / Blue", "Mug"]
    assert data.catalog.table.select("description", "tags", "image", "price").rows() == [
        ("Light cool & dry", ["linen"], "a.jpg", 20),
        ("Light cool & dry", ["linen"], "a.jpg", 22),
        (None, None, None, 5),
    ]


def test_a_woocommerce_variation_is_described_as_its_parent_is():
    products = (
        b"ID,SKU,Name,Description,Sale price,Regular price,Categories,Images,Parent\n"
        b'12,LS,Shirt,<p>Light</p>,,,Clothes,"https://x.test/a.jpg, https://x.test/b.jpg",\n'
        b"13,S,Shirt - S,,15,20,,,LS\n14,M,Shirt - M,Roomy,,22,,,id:12\n"
    )
    table = read({"customer": [1, 2, 1], "sku": ["S", "S", "M"]}, products).catalog.table
    assert table.select("description", "genres", "image", "price").rows()[:2] == [
        ("Light", ["Clothes"], "https://x.test/a.jpg", 15),
        ("Roomy", ["Clothes"], "https://x.test/a.jpg", 22),
    ]


SHOPIFY_DRAFTS = (
    b"Handle,Title,Option1 Value,Variant SKU,Status\ncopy,Copy of Mug,Red,mug,draft\nmug,Mug,Red,mug,active\n"
    b"cap,Cap,S,cap,archived\ncap,,M,big-cap,\npot,Pot,Red,pot,active\njug,Jug,Red,jug,draft\n"
)
WOOCOMMERCE_DRAFTS = (
    b"ID,SKU,Name,Published,Regular price,Parent\n1,mug,Mug,1,5,\n2,cap,Cap,0,5,\n3,big-cap,Big cap,1,5,cap\n"
    b"4,pot,Pot,1,5,\n5,jug,Jug,'-1,5,\n"
)


@pytest.mark.parametrize("products", [SHOPIFY_DRAFTS, WOOCOMMERCE_DRAFTS], ids=["shopify", "woocommerce"])
def test_a_product_that_is_not_on_sale_is_learned_from_but_not_listed(products, tmp_path):
    orders = {"customer": [1, 1, 2, 2, 3, 4], "sku": ["cap", "pot", "mug", "big-cap", "mug", "cap"]}
    lm.fit(orders, "graph", items=products).save(tmp_path / "shop")
    shop = lm.load(tmp_path / "shop")
    assert shop.recommend(4)["item", "source"].rows() == [("pot", "graph"), ("mug", "popular")]
    assert set(shop.similar_items()["item"]) <= {"pot", "mug"}
    assert shop.recommend(3, allow=["jug"])["item"].to_list() == ["jug"]
    later = {"customer": [4, 4], "sku": ["pot", "big-cap"]}
    assert lm.evaluate(shop.data, "graph", test=later)["recall"].to_list() == [1, 1]


def test_woocommerce_has_guests_as_customer_0_and_refunds_as_negative_lines(entries):
    header = b"order_id,product_id,variation_id,customer_id,product_qty,tax_amount\n"
    data = read(header + b"1,11,0,1,1,0\n1,12,0,1,2,0\n2,11,0,1,-1,0\n3,12,0,0,1,0\n")
    assert (entries(data), len(data.anonymous)) == ({("1", "12"): 2}, 1)


def test_a_flattened_ga4_export_keeps_the_names_of_its_records(entries):
    header = b"event_name,user_pseudo_id,items.item_id,items.item_name\n"
    rows = b"purchase,1.5,a,Mug\nview_item_list,1.5,b,Cap\nview_item,1.5,(not set),(not set)\n"
    assert entries(read(header + rows)) == {("1.5", "a"): 5}


def test_jesters_first_column_counts_and_99_is_a_gap(entries):
    data = read(b"2,7.02,-9.87,99,99,99\n1,99,99,-2.5,99,99\n2,99,1,99,99,4.5\n")
    assert entries(data) == {
        ("1", "1"): 7.02,
        ("1", "2"): -9.87,
        ("2", "3"): -2.5,
        ("3", "2"): 1,
        ("3", "5"): 4.5,
    }
