"""A small seeded shop, in which what is bought together differs from what one customer buys over time."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import likemind as lm

DEPARTMENTS = ["Tea", "Garden", "Kitchen", "Toys", "Books", "Candles"]
PER_DEPARTMENT = 20
START = datetime(2024, 1, 1)
DAYS = 300


def catalog():
    """Item `tea3` is of the department Tea. No two titles share a word."""
    items = [(f"{name.lower()}{number}", name) for name in DEPARTMENTS for number in range(PER_DEPARTMENT)]
    rows = [(item, item.capitalize(), name) for item, name in items]
    return pl.DataFrame(rows, ["item", "title", "genres"], orient="row")


def orders(customers=120):
    """Each order is of one department, but `tea0` comes with `candles0`.

    Customer `c7` shops in the department `7 % 6`, and now and then in the next.
    """
    random = np.random.default_rng(0)
    rows = []
    for customer in range(customers):
        for order in range(4):
            department = DEPARTMENTS[(customer + (order == 3)) % len(DEPARTMENTS)].lower()
            items = [f"{department}{number}" for number in random.choice(PER_DEPARTMENT, 3, replace=False)]
            if "tea0" in items:
                items.append("candles0")
            time = START + timedelta(days=int(random.integers(DAYS)))
            rows += [(f"c{customer}", item, f"{customer}-{order}", time) for item in items]
    return table(rows)


def table(rows):
    return pl.DataFrame(rows, ["customer", "item", "order_id", "date"], orient="row")


def dataset(*more_rows, items=None):
    rows = pl.concat([orders(), table(list(more_rows))]) if more_rows else orders()
    return lm.read(rows, items=catalog() if items is None else items)


def department_of(item):
    return item.rstrip("0123456789").capitalize()
