"""The lines of a shop's invoices that are no products: postage, fees, discounts and adjustments.

A name is a charge if it says nothing else: "Next day carriage" is one, and "Carriage clock" is not. A name
that a product could also have, as "Manual" or "Delivery", needs a second sign.
"""

import re

import polars as pl

from likemind.data.dataset import Dataset

COMMON_SHARE = 0.9  # of the ids share a shape, for another shape to be a sign
MOST_WORDS = 3  # in a name that only ends like a charge, as "Amazon fee"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SURE = _words(
    "postage shipping freight discount discounts coupon surcharge surcharges fee fees charges vat gst "
    "adjustment adjustments rounding rebate gratuity versand versandkosten rabatt gebühr verzendkosten "
    "frais remise envío envio descuento spedizione "
)
_DOUBTFUL = _words(
    "carriage delivery handling packing packaging charge tax taxes duty duties commission manual adjust "
    "debt tip tips deposit refund credit insurance protection sample samples post courier donation misc "
    "miscellaneous porto port livraison pfand "
)
_QUALIFIERS = _words(
    "and the of for on de standard express expedited priority economy flat rate free next same day "
    "overnight first second class international domestic local worldwide uk eu us ground air tracked "
    "signed extra additional sales order service bank card payment processing transaction bad customer "
    "staff loyalty promo promotional code cost costs amount price bag bottle package return late small "
    "fuel import customs gastos ups dhl fedex usps royal mail "
)
_ENDINGS = _words("fee fees charge charges surcharge postage commission discount adjustment ")
_ANY_WORD = rf"(?i)(?:\b|_)(?:{'|'.join(sorted(_SURE | _DOUBTFUL))})(?:\b|_)"
_YEAR = re.compile(r"\((?:19|20)\d\d\)")


def find_charges(data: Dataset, oddly_priced: list[str]) -> list[str]:
    """The ids of a shop's charges, the commonest first.

    Args:
        data: A shop's data, with any titles that it has.
        oddly_priced: The items whose price differs from one sale to the next, or that are only ever credited.
    """
    ids = data.items.text
    names = data.catalog.table["title"].fill_null(ids)
    has_code = ids.str.contains(r"\d.*\d")
    has_odd_id = ~has_code & (has_code.sum() >= COMMON_SHARE * len(ids))
    items = pl.DataFrame(
        {
            "id": ids,
            "name": names,
            "has_sign": has_odd_id | ids.is_in(oddly_priced) | ((names != ids) & ids.str.contains(_ANY_WORD)),
        }
    )
    named = items.filter(names.str.contains(_ANY_WORD))
    return [id for id, name, has_sign in named.iter_rows() if _is_charge(name, has_sign)]


def _is_charge(name: str, has_sign: bool) -> bool:
    if _YEAR.search(name):  # a film or a record
        return False
    without_notes = re.sub(r"\(.*?\)|\d+(?:st|nd|rd|th|h)?", " ", name.lower())
    words = re.findall(r"[^\W\d_]+", without_notes)
    if not words or words[0] == "the":
        return False
    telling = [word for word in words if word not in _QUALIFIERS]
    if telling and set(telling) <= _SURE | _DOUBTFUL:
        # "Manual" also ends the names of books, and "Shipping insurance" is sure enough.
        is_qualified = len(words) > 1 and words[-1] not in ("manual", "tips", "samples", "sample", "post")
        return has_sign or is_qualified or bool(_SURE & set(telling) and len(words) == 1)
    return has_sign and len(words) <= MOST_WORDS and words[-1] in _ENDINGS
