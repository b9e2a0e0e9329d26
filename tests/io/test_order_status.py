"""A refunded, canceled or unpaid order is no purchase that was kept."""

import pytest

from likemind.io.reading import inspect, read

SHOPIFY = b"""Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Cancelled at
#1,ann,paid,2025-03-01,2,Mug,
#2,ann,refunded,2025-03-02,1,Mug,
#2,ann,,2025-03-02,1,Cap,
#3,bob,pending,2025-03-03,1,Pen,2025-03-04 10:00:00 +0100
#3,bob,,2025-03-03,1,Jar,
#4,bob,partially_refunded,2025-03-05,3,Cap,
#5,,refunded,2025-03-06,1,Pen,
#6,cy,voided,2025-03-07,1,Pen,
#6,cy,,2025-03-07,1,Jar,
#7,cy,paid,2025-03-08,1,Mug,
"""


def test_shopifys_first_line_tells_what_became_of_the_whole_order(entries):
    data = read(SHOPIFY)
    assert entries(data) == {("ann", "Mug"): 2, ("bob", "Cap"): 3, ("cy", "Mug"): 1}
    rejected = data.events.rejected
    pairs = zip(data.users.text.gather(rejected.rows), data.items.text.gather(rejected.columns), strict=True)
    assert set(pairs) == {("ann", "Cap"), ("bob", "Pen"), ("bob", "Jar")}
    assert data.anonymous is None


def test_every_row_is_accounted_for():
    report = inspect(SHOPIFY)
    assert (report["rows"], report["sent_back"], report["repeats_merged_or_canceled"]) == (10, 4, 4)
    assert [(group["reason"], group["lines"]) for group in report["set_aside"]] == [
        ("order never paid", [9, 10])
    ]
    assert report["unused_columns"] == []


@pytest.mark.parametrize(
    ("name", "kept", "undone"),
    [
        ("order_status", "wc-completed", "wc-refunded"),
        ("Status", "Shipped", "Cancelled"),
        ("status", "", "Returned"),
        ("is_refunded", "0", "1"),
        ("Returned", "No", "Yes"),
        ("canceled_at", "NULL", "2025-03-04"),
        ("cancelled_at", "0000-00-00 00:00:00", "2025-03-04 10:00:00"),
    ],
)
@pytest.mark.parametrize("quantity", [1, 2])
def test_other_shops_say_it_in_other_ways(name, kept, undone, quantity, entries):
    rows = (
        f"order_id,customer,sku,qty,{name}\n1,ann,a,1,{kept}\n1,ann,b,1,{kept}\n2,ann,c,{quantity},{undone}\n"
    )
    assert set(entries(read(rows.encode()))) == {("ann", "a"), ("ann", "b")}


def test_a_lines_status_does_not_spread_to_its_order(entries):
    content = b"order_id,customer,sku,item status\n1,ann,a,returned\n1,ann,b,\n1,ann,c,\n"
    assert set(entries(read(content))) == {("ann", "b"), ("ann", "c")}


def test_a_refund_that_has_a_line_of_its_own_counts_once(entries):
    content = b"order_id,customer,sku,qty,status\n1,ann,a,3,paid\n2,ann,a,1,refunded\n3,ann,a,-1,refunded\n"
    assert entries(read(content)) == {("ann", "a"): 3}


def test_among_event_types_only_a_purchase_is_sent_back(entries):
    content = b"user,item,event,status\n1,a,purchase,refunded\n1,b,view,cancelled\n1,c,purchase,paid\n"
    assert entries(read(content)) == {("1", "b"): 1, ("1", "c"): 5}


@pytest.mark.parametrize(
    "content",
    [
        b"customer,book,status\n1,a,returned\n1,b,returned\n2,a,on loan\n",
        b"user,show,rating,status\n1,a,5,cancelled\n1,b,2,running\n2,a,4,cancelled\n",
    ],
    ids=["loans", "shows"],
)
def test_the_same_words_mean_nothing_outside_sales(content, entries):
    assert len(entries(read(content))) == 3


def test_the_caller_names_or_declines_the_column(entries, caplog):
    assert len(entries(read(SHOPIFY, status_col="none"))) == 8
    content = b"user,item,outcome\n1,a,refunded\n1,b,fine\n"
    assert set(entries(read(content, status_col="outcome"))) == {("1", "b")}
    read(content.replace(b"refunded", b"gone"), status_col="outcome")
    assert "No cell of 'outcome'" in caplog.text
