"""The lines of a shop's invoices that are no products: postage, fees, discounts and adjustments.

A name is a charge if it says nothing else: "Next day carriage" is one, and "Carriage clock" is not. A name
that a product could also have, as "Manual" or "Delivery", needs a second sign.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from likemind.data.catalog import PRICE
from likemind.data.dataset import Dataset
from likemind.errors import option
from likemind.io.options import NONE, ReadOptions, listed_ids
from likemind.io.summary import some
from likemind.progress import log

COMMON_SHARE = 0.9  # of the ids share a shape, for another shape to be a sign
LONGEST_NAME = 80
MOST_WORDS = 3  # in a name that only ends like a charge, as "Amazon fee"
VARIED_SHARE = 0.25  # of an item's sales have prices of their own, where it is priced case by case
FEWEST_PRICES = 5  # as products also have a few, for volumes and offers


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each of these is a charge on its own.
_SURE = _words(
    "postage shipping freight discount discounts coupon surcharge surcharges fee fees charges vat gst "
    "adjustment adjustments rounding rebate gratuity "
    "versand versandkosten rabatt gebühr verzendkosten frais remise envío envio descuento spedizione"
)
# These are one with a qualifier, as "Standard delivery", or with a second sign.
_LIKELY = _words(
    "carriage delivery handling packing packaging charge tax taxes duty duties commission deposit livraison"
)
# These need a second sign, or a sure word beside them.
_DOUBTFUL = _words(
    "manual adjust debt tip tips refund credit insurance protection sample samples post courier donation "
    "misc miscellaneous porto port pfand"
)
_QUALIFIERS = _words(
    "and of for on de gastos standard express expedited priority economy flat rate free next same day "
    "overnight first second class international domestic local worldwide uk eu us ground air tracked signed "
    "extra additional sales order service bank payment processing transaction bad customer staff loyalty "
    "promo promotional code cost costs amount return late small fuel import customs ups dhl fedex usps royal"
)
_GOODS = _words("bag bottle card mail package")  # "Bag charge" is a charge, but "Shipping bag" is a bag
_ENDINGS = _words("fee fees charge charges surcharge postage commission discount adjustment")
_CHARGE_WORDS = _SURE | _LIKELY | _DOUBTFUL
_ANY_WORD = rf"(?i)(?:\b|_)(?:{'|'.join(sorted(_CHARGE_WORDS))})(?:\b|_)"
_NOTE = re.compile(r"\(.*?\)|\d+(?:st|nd|rd|th|h)?")
_NUMBERED = re.compile(r"[a-z] \d+$")  # as a sequel or a brand is, where an amount has a unit
_YEAR = re.compile(r"\((?:19|20)\d\d\)")


def with_charges(
    data: Dataset, options: ReadOptions, *, is_shop: bool, oddly_priced: Sequence[str] = ()
) -> Dataset:
    """Mark the charges that the caller named, or else find those of a shop.

    Args:
        data: The data, with any titles that it has.
        options: The caller's word on the charges.
        is_shop: Whether the data is one of sales, as no other has charges.
        oddly_priced: The ids of the items that `find_oddly_priced` found in its log.
    """
    charges = listed_ids(options.charges)
    if charges is not None:
        absent = [id for id, number in zip(charges, data.items.find(charges), strict=True) if number < 0]
        if absent:
            log.warning(f"{option('charges')} names {some(absent)}, but {data.about.name} has no such item.")
    elif is_shop:
        charges = _find_charges(data, oddly_priced)
        _announce(data, charges)
    return replace(data, about=replace(data.about, charges=charges)) if charges else data


def find_oddly_priced(rows: pl.DataFrame) -> pl.Series:
    """The numbers of the items that a log prices case by case, or only ever credits, as charges are."""
    is_credit = pl.col("value") < 0
    is_varied = pl.lit(False)
    if PRICE in rows:
        is_credit |= pl.col(PRICE) < 0
        is_varied = pl.col(PRICE).n_unique() >= pl.max_horizontal(FEWEST_PRICES, VARIED_SHARE * pl.len())
    return rows.group_by("item").agg(is_odd=is_varied | is_credit.all()).filter("is_odd")["item"]


def _announce(data: Dataset, charges: list[str]) -> None:
    titles = data.titles_or_ids.gather(data.items.find(charges))
    names = [id if title == id else f"{title} ({id})" for id, title in zip(charges, titles, strict=True)]
    if names:
        log.info(
            f"Charges, which stay out of lists and reasons: {some(names)}. To overrule this, give "
            f"their ids as {option('charges')}, or {option('charges', NONE)}."
        )


def _find_charges(data: Dataset, oddly_priced: Sequence[str]) -> list[str]:
    """The ids of a shop's charges, the commonest first."""
    ids = data.items.text
    names = data.titles_or_ids
    has_code = ids.str.contains(r"\d.*\d")
    has_odd_id = ~has_code & (has_code.sum() >= COMMON_SHARE * len(ids))
    items = pl.DataFrame(
        {
            "id": ids,
            "name": names,
            "has_sign": has_odd_id | ids.is_in(oddly_priced) | ((names != ids) & ids.str.contains(_ANY_WORD)),
        }
    )
    named = items.filter(names.str.contains(_ANY_WORD), names.str.len_chars() <= LONGEST_NAME)
    return [id for id, name, has_sign in named.iter_rows() if _is_charge(name, has_sign)]


def _is_charge(name: str, has_sign: bool) -> bool:
    name = name.lower()
    words = re.findall(r"[^\W\d_]+", _NOTE.sub(" ", name))
    is_a_title = _YEAR.search(name) or words[:1] == ["the"]
    if is_a_title or not words or words[-1] in _GOODS:
        return False
    key_words = set(words) - _QUALIFIERS - _GOODS
    if not key_words or not key_words <= _CHARGE_WORDS:
        return has_sign and len(words) <= MOST_WORDS and words[-1] in _ENDINGS
    is_sure = bool(key_words & _SURE) or (len(words) > 1 and words[-1] in _LIKELY | {"cost", "costs"})
    return has_sign or (is_sure and not _NUMBERED.search(name))
