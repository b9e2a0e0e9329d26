"""A shop's log: baskets, guests, returns, charges and event types."""

import polars as pl
import pytest

from likemind.data.events import Kind
from likemind.io.reading import inspect, read, read_test

INVOICES = b"""InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID
1,mug,2,2024-01-01 10:00,3,7
1,cap,1,2024-01-01 10:01,9,7
2,mug,1,2024-01-01 10:01,3,7
3,mug,1,2024-01-02 10:00,3,
3,pen,1,2024-01-02 10:00,1,
4,cap,1,2024-01-02 10:00,9,
5,cap,-40,2024-01-03 10:00,0,
6,lost,12,2024-01-03 11:00,0,
C7,mug,-1,2024-01-04 10:00,3,
8,cap,1,2024-01-05 10:00,9,8
C9,cap,-1,2024-01-06 10:00,9,8
"""


def groups(data, events, numbers):
    """The items of each numbered group of events."""
    rows = pl.DataFrame({"group": numbers, "item": data.items.text.gather(events.items)})
    return rows.sort(pl.all()).group_by("group", maintain_order=True).agg("item")["item"].to_list()


def baskets(data):
    return groups(data, data.events, data.events.basket_numbers)


def guests(data):
    return groups(data, data.anonymous, data.anonymous.rows)


def test_an_invoice_is_a_basket_whatever_its_times():
    assert baskets(read(INVOICES)) == [["cap", "mug"], ["mug"], ["cap"], ["cap"]]
    assert baskets(read(INVOICES, basket_col="none"))[:2] == [["mug"], ["cap", "mug"]]


def test_guests_sales_are_anonymous_baskets_and_stock_corrections_are_no_sales():
    data, report = read(INVOICES), inspect(INVOICES)
    assert (guests(data), data.about.domain) == ([["mug", "pen"], ["cap"]], "products")
    assert "lost" not in data.items.text
    assert report["anonymous"] == {"rows": 6, "not_counted": 3, "lines": [5, 6, 7, 8, 9, 10]}
    assert (report["rows"], report["set_aside"]) == (11, [])


def test_a_guests_spelling_of_a_product_is_that_product():
    data = read(
        b"customer,sku,title,qty\n1,7A,Mug,1\n,7a,Mug,2\n1,8B,Cap,1\n,8b,Pen,1\n1,9C,Jar,1\n2,9c,Jar,3\n"
    )
    assert sorted(data.items.text) == ["7A", "8B", "8b", "9C", "9c"]
    assert guests(data) == [["7A"], ["8b"]]
    assert data.items.text[data.titles.require("7a")] == "7A"


def test_without_orders_guests_share_a_basket_only_at_one_moment():
    content = "user,item,qty,date\n1,a,2,2024-01-01{0}\n,a,1,2024-01-02{0}\n,b,1,2024-01-02{0}\n"
    assert guests(read(content.format(" 10:30").encode())) == [["a", "b"]]
    assert guests(read(content.format("").encode())) == [["a"], ["b"]]


def test_a_customer_on_an_orders_first_line_holds_for_its_other_lines():
    data = read(
        b"order_id,customer,sku,date\n1,ann,a,2024-01-01\n1,,b,\n2,,c,2024-01-02\n3,bob,a,2024-02-01\n"
    )
    assert (baskets(data), guests(data)) == ([["a", "b"], ["a"]], [["c"]])


def test_numbered_orders_keep_their_order_and_a_number_for_each_row_is_no_basket():
    assert baskets(read(b"user,order_number,item\n1,10,c\n1,9,a\n1,9,b\n")) == [["a", "b"], ["c"]]
    assert read(b"user,transaction_id,item\n1,1,a\n1,2,b\n").events.baskets is None


def test_orders_with_no_customer_column_are_the_users():
    assert read(b"order_id,product_id,aisle\n1,a,x\n1,b,y\n2,a,x\n").users.text.to_list() == ["1", "2"]


@pytest.mark.parametrize("written", ["-3", "(3)", "3-", "\u22123"])
def test_a_return_cancels_however_its_sign_is_written(written, entries):
    assert entries(read(f"user,item,quantity\n1,a,5\n1,a,{written}\n".encode())) == {("1", "a"): 2}


def shop(names, with_codes=True):
    """Each named item is sold once, beside forty ordinary products."""
    titles = [*(f"Product {number}" for number in range(40)), *names]
    codes = [f"S{100 + number}" for number in range(len(titles))] if with_codes else titles
    return pl.DataFrame({"order_id": 1, "customer": 1, "sku": codes, "title": titles, "quantity": 1})


@pytest.mark.parametrize("with_codes", [True, False])
def test_charges_are_told_from_products_that_are_named_like_them(with_codes):
    charges = ["POSTAGE", "Shipping (express)", "Next Day Carriage", "Discount 10%", "Service fee", "VAT"]
    charges += ["Delivery charge", "Shipping & Handling", "Manual adjustment", "Versandkosten", "Sales Tax"]
    products = ["Postage Stamp Album", "Carriage Clock", "Coffee", "Manual Coffee Grinder", "Shipping Box"]
    products += ["The Shipping News", "Discount (2014)", "Service Manual", "Kiki's Delivery Service"]
    products += [
        "Battery Charger",
        "Kleine Fee",
        "Post-it Notes",
        "Gift Card",
        "Bottle",
        "Q-Tips",
        "Mail Bag",
    ]
    products += ["Bad Debt Blues", "Heavy Duty", "Post Bag", "Sample Bottle", "Port", "Duty Free", "Vat 69"]
    products += ["Extra Protection", "Bad Debt", "Discount Card", "Shipping Bag"]
    data = read(shop(charges + products, with_codes))
    assert set(data.catalog.table["title"].filter(data.unlisted)) == set(charges)


def test_a_doubtful_name_needs_a_second_sign():
    rows = shop(["Manual", "Delivery", "Amazon fee"])
    assert read(rows).about.charges == []
    odd_code = rows.with_columns(pl.col("sku").replace({"S140": "M", "S142": "AMZ"}))
    assert set(read(odd_code).about.charges) == {"M", "AMZ"}
    priced_by_distance = pl.concat([rows, *[rows[41]] * 6]).with_columns(price=pl.int_range(1, pl.len() + 1))
    assert read(priced_by_distance).about.charges == ["S141"]


def test_the_caller_overrules_the_charges(caplog):
    caplog.set_level("INFO", "likemind")
    rows = shop(["Postage"])
    assert read(rows).about.charges == ["S140"]
    assert "Postage (S140)" in caplog.text
    assert not read(rows, charges="none").unlisted.any()
    assert read(rows, charges="S100,S101").about.charges == ["S100", "S101"]


@pytest.mark.parametrize("column", ["rating", "hours", "plays"])
def test_only_a_shop_has_charges(column):
    assert not read({"user": [1, 2], "item": ["Discount", "Postage"], column: [2, 5]}).unlisted.any()


def kinds(data):
    return dict(zip(data.items.text.gather(data.events.items), data.events.all_kinds, strict=True))


def events(*types, **columns):
    return pl.DataFrame({"user": 1, "item": types, "event": types, **columns})


def test_event_types_keep_their_kinds():
    expected = {
        "purchase": Kind.USE,
        "view_item": Kind.VIEW,
        "add_to_cart": Kind.VIEW,
        "view_item_list": Kind.IMPRESSION,
        "dislike": Kind.DISLIKE,
        "dismiss": Kind.DISMISS,
        "refund": Kind.RETURN,
        "remove_from_cart": Kind.RETRACT,
    }
    data = read(events(*expected))
    assert kinds(data) == expected
    assert data.items.text.gather(data.events.had.columns).to_list() == ["purchase"]
    assert kinds(read_test(events("view"), data)) == {"view": Kind.VIEW}


def test_without_purchases_a_view_is_use_and_the_log_stays_plain():
    data = read(events("view", "like"))
    assert (data.events.kinds, len(data.events.had.columns)) == (None, 2)


def test_among_ratings_a_dislike_is_the_lowest_one(entries):
    data = read(events("rate", "review", "dislike", "impression", rating=[5, 1, None, None]))
    assert entries(data) == {("1", "rate"): 5, ("1", "review"): 1, ("1", "dislike"): 1}
    assert kinds(data)["impression"] == Kind.IMPRESSION


def test_a_fuller_column_names_what_the_usual_one_leaves_blank(entries):
    content = b"Email,Lineitem name,Lineitem sku\na,Mug,M1\nb,Mug,\na,Cap,\nb,Pen,\n"
    assert set(entries(read(content))) == {("a", "M1"), ("b", "M1"), ("a", "Cap"), ("b", "Pen")}
    assert inspect(content, item_col="Lineitem sku")["set_aside"][0]["rows"] == 3


def test_a_visitor_who_signs_in_is_one_user(entries):
    content = b"user_id,anonymous_id,item\n,v1,a\nann,v1,b\n,v2,a\n,v3,c\n"
    assert set(entries(read(content))) == {("ann", "a"), ("ann", "b"), ("v2", "a"), ("v3", "c")}


def test_two_columns_whose_ids_clash_are_not_mixed(entries):
    content = b"user_id,session_id,item\n2,1,a\n,2,b\n,3,c\n,4,d\n"
    assert set(entries(read(content))) == {("1", "a"), ("2", "b"), ("3", "c"), ("4", "d")}


def test_a_mostly_blank_time_gives_way_to_a_full_one():
    content = b"user,item,timestamp,order_date\n1,a,5,2024-01-01\n1,b,,2024-01-02\n1,c,,2024-01-03\n"
    assert inspect(content)["roles"]["time"] == "order_date"
