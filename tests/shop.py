"""A small seeded shop whose customers come back, have habits, and follow the season."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2024, 1, 1)
DAYS = 200
GOODS = 80
SEASONAL = [f"s{number}" for number in range(5)]  # sold only in the last six weeks, and then to many


def habits(customer):
    """The three goods that a customer takes in most of their orders."""
    return [f"g{(customer * 7 + step * 13) % GOODS}" for step in range(3)]


def orders(customers=150, seed=0):
    """One row a line of an order. The lines of an order are a minute apart."""
    random = np.random.default_rng(seed)
    rows = []
    for customer in range(customers):
        for day in np.sort(random.choice(DAYS, 10, replace=False)).tolist():
            goods = [item for item in habits(customer) if random.random() < 0.8]
            goods += [f"g{number}" for number in customer % 4 * 20 + random.choice(20, 2, replace=False)]
            goods += [item for item in SEASONAL if day > DAYS - 42 and random.random() < 0.3]
            began = START + timedelta(days=day, hours=int(random.integers(9, 18)))
            for line, item in enumerate(dict.fromkeys(goods)):
                rows.append((f"c{customer}", item, f"{customer}-{day}", began + timedelta(minutes=line)))
    return pl.DataFrame(rows, ["user", "item", "order", "time"], orient="row")


def lines(customers=150, seed=0):
    """The same without order numbers: the lines of an order share their time."""
    return orders(customers, seed).with_columns(pl.col("time").min().over("order")).drop("order")
