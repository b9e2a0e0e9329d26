"""The usual names of columns, and what each one tells. Patterns match a name's `key` in full."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

_WHO = (
    "(user|customer|cust|client|player|member|visitor|reviewer|person|buyer|shopper|reader|listener|viewer"
    "|student|household)"
)
_WHAT = (
    "(item|product|movie|film|game|app|book|song|track|artist|album|article|stock|anime|video|show"
    "|business|place|venue|recipe|course|content|joke|post)"
)
_NAMES_ITEM = f"(?!stock$){_WHAT}"  # in an item table, a bare "stock" is how many are left
_ID = "(id|no|nr|num|number|key|code|idx|uuid)"
_DID = "(order|invoice|purchased?|transaction|event|review|rating|rated|created|played|watched|viewed|visit)"
_ORDER = "((sales)?order|invoice|basket|receipt|transaction|bill|checkout)"
_TITLE = f"({_WHAT}|primary)?title|{_WHAT}name"
_SKU = f"({_WHAT}|lineitem|variant)sku"

UNITS = {
    "stars": "stars|starrating|ratingstars",
    "hours": "(total|play|playtime|time)?(hours|hrs)(played|watched|onrecord)?|playtimeh",
    "minutes": "(total|play|playtime|time)?(minutes|mins)(played|watched)?|playtime(forever|min)",
    "seconds": "(total|play|playtime|time)?(seconds|secs)(played|watched)?",
    "milliseconds": "(duration|playtime)?(ms|milliseconds)(played)?",
    "plays": "(total|num|n)?(plays|listens|streams)|(play|listen|stream)count|scrobbles|timesplayed",
    "units": f"({_WHAT}|lineitem|order|sales)?(quantity|qty|units)(ordered|sold|purchased)?",
}
_SHORT_UNITS = {"h": "hours", "min": "minutes", "s": "seconds", "sec": "seconds"}  # only in a note
SPENT = "|".join(UNITS[unit] for unit in ("hours", "minutes", "seconds", "milliseconds", "plays"))
RATINGS = f"(my|your|user|review|{_WHAT})?ratings?|overall|{UNITS['stars']}"
AMOUNTS = f"{SPENT}|{UNITS['units']}|(play|watch)time|timeplayed|(view|click|purchase)?counts?"
_FOREIGN_QUANTITY = "menge|anzahl|quantit[eéà]|cantidad|quantidade|aantal"
WEAK_AMOUNTS = (
    f"{_FOREIGN_QUANTITY}|amount|duration|freq(uency)?|times|cnt"
    "|(total|num|n)?(views|clicks|purchases|visits|checkins)|(visit|checkin|order)count"
)
VERDICT = "(is)?(liked?|recommend(ed)?)|votedup"  # a column of yes and no, in which no is a dislike
LIKES = f"{VERDICT}|label|target|(is)?(click(ed)?|watched|seen|played|bought|purchased)"
ROW_INDEX = r"|index|unnamed\d+"  # as pandas writes it. The empty name is the first choice
YEAR = f"({_WHAT}|release)?year"
THINGS = _WHAT  # "movie", "product"
FILMS = "(movie|film)(id|title|name)?"
SALES = f"(customer|buyer|shopper|household).*|{_ORDER}.*|purchase.*"  # names that only a shop uses
SESSION = "(user|visit)?session(id)?|visitid"
STATUS = "(order|financial|payment|(order|line)?item|line)?(fulfill?ment|return|refund)?status|orderstate"

# An id of something other than an order or a review, which may be the user or the item.
OTHER_ID = f"(?!{_DID}).+id"
# Columns that are about something else, whatever they hold.
NO_FEEDBACK = (
    f"{ROW_INDEX}|.*({_ID}|price|cost|year|preis|prix|precio)|.*(release|birth|signup).*"
    "|age|row|rank|month|zip|gender"
)
# Numbers that are no value, although such a column may hold a time.
NO_VALUE = (
    ".*(date|position|rank|discount|shipping|revenue|total)|(addtocart|sort)?order|sequence|tax|fee"
    "|.*(day|dow|hour|week|quarter)"
)

# Each role's patterns, from the surest down. A role goes to the column that fits its earliest pattern.
ROLES = {
    "user": [
        f"{_WHO}{_ID}|uid",
        f"{_WHO}s?",
        f"(steam|account|profile|anonymous|userpseudo){_ID}|steamid64",
        f"{_WHO}(name|email)|(billing|contact)?email(address)?",
        SESSION,
    ],
    "item": [
        f"{_WHAT}{_ID}|iid|asin|sku|isbn",
        f"{_WHAT}|items|parentasin|isbn13",
        _TITLE,
        _SKU,
        "lineitemname",
        f"name|{_WHAT}description",
        "(hotel|restaurant)id",
    ],
    "value": [f"{RATINGS}|{AMOUNTS}", f"(my|user|review)?score|value|weight|liked?|{WEAK_AMOUNTS}"],
    "time": [
        "(event)?timestamp(ms|s|utc)?|datetime|ts|epoch|unix(review)?time",
        f"{_DID}(date|time|datetime|timestamp|at|on)|date{_DID}?",
        "time|day|when|tdat|lastplayed|rtimelastplayed",
        f"uts|{_DID}ts|datum|fecha",
    ],
    "event": ["(event|action|behaviou?r|interaction|activity)(type|name)?"],
    "basket": [f"({_ORDER}|cart|ticket){_ID}", _ORDER, SESSION],
    "title": [f"{_TITLE}|lineitemname", f"name|{_WHAT}", f"{_WHAT}?description"],
    "genres": [f"{_WHAT}?genres?", f"{_WHAT}?categor(y|ies)(name)?"],
    "price": [f"({_WHAT}|lineitem|unit|sale|sales|selling)?(price|preis|prix|precio)(each|usd|eur|gbp)?"],
}
USER_IDS = ROLES["user"][:3]  # as against names, addresses and sessions

ITEM_ROLES = {
    "id": [ROLES["item"][0], "id", f"{_NAMES_ITEM}|code|key|tconst", _SKU, f"{_WHAT}ids"],
    "title": [_TITLE, "name", _NAMES_ITEM],
    "genres": ROLES["genres"],
    "tags": ["tags?|keywords", ".*tags"],
    "description": [f"({_WHAT}|short)?description|overview|summary|synopsis|plot|about|text"],
    "image": ["(header|cover)?(image|img|picture|poster|thumbnail|cover|photo)(url|link|path|src)?[sml]?"],
    "link": [f"({_WHAT}|imdb|store)?(url|link)|homepage|website"],
    "appid": ["(steam)?appid"],
}

# "Order" and "Bill" are too often a plain cell to tell a header by.
_TELLING = {tier for roles in (ROLES, ITEM_ROLES) for tiers in roles.values() for tier in tiers} - {_ORDER}
_KNOWN = "|".join(sorted(_TELLING))


@lru_cache(4096)
def key(name: str) -> str:
    """As keys, "Customer ID" and "customer_id" are one name."""
    return re.sub(r"[\W_]", "", name.lower())


def without_note(name: str) -> str:
    """A name without a note in brackets or after a colon: "Playtime (hours)", "rating:float"."""
    return re.sub(r"(?<=\w)(\s*[(\[].*|:[a-z_]+$)", "", name)


@lru_cache(4096)
def fits(name: str, pattern: str = _KNOWN) -> bool:
    """Whether a name, with or without its note, fits a pattern: by default, that of any role."""
    return any(re.fullmatch(pattern, key(form)) for form in (name, without_note(name)))


def fits_role(name: str, tiers: Sequence[str]) -> bool:
    """Whether a name fits any of a role's patterns."""
    return fits(name, "|".join(tiers))


def unit_of(name: str) -> str:
    """The one of `UNITS` that a name tells, or "". A note counts first: "Playtime (in minutes)"."""
    notes = [_SHORT_UNITS.get(key(note), note) for note in re.findall(r"[(\[](?:in )?([^)\]]+)", name)]
    told = (unit for text in (*notes, name) for unit, pattern in UNITS.items() if fits(text, pattern))
    return next(told, "units" if fits(name, _FOREIGN_QUANTITY) else "")


def candidates(names: Mapping[str, str], tiers: Sequence[str]) -> list[str]:
    """The columns that fit the earliest pattern that any of them fits."""
    fitting = ([column for column, name in names.items() if fits(name, pattern)] for pattern in tiers)
    return next(filter(None, fitting), [])


def all_candidates(names: Mapping[str, str], tiers: Sequence[str]) -> list[str]:
    """The columns that fit any of the patterns, the surest first."""
    fitting = (column for pattern in tiers for column, name in names.items() if fits(name, pattern))
    return list(dict.fromkeys(fitting))


def is_wider(name: str, item_name: str) -> bool:
    """Whether a column names the artist or album of the items, and not the items."""
    kinds = ["artist.*", "album.*", "(track|song).*"]
    return any(fits(name, kinds[at]) and fits_role(item_name, kinds[at + 1 :]) for at in (0, 1))
