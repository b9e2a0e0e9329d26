"""The usual names of columns, and what each one tells."""

import re
from collections.abc import Mapping
from functools import lru_cache

_WHO = (
    "(user|customer|cust|client|player|member|visitor|reviewer|person|buyer|reader|listener|viewer|student)"
)
_WHAT = (
    "(item|product|movie|film|game|app|book|song|track|artist|album|article|stock|anime|video|show"
    "|business|place|venue|recipe|course|content|joke|post)"
)
_ID = "(id|no|number|key|code|idx|uuid)"
_DID = "(order|invoice|purchased?|transaction|event|review|rating|rated|created|played|watched|viewed|visit)"
_TITLE = f"({_WHAT}|primary)?title|{_WHAT}name"
_SKU = f"({_WHAT}|lineitem|variant)sku"

UNITS = {
    "stars": r"stars|starrating|ratingstars",
    "hours": r"(total|play|playtime|time)?(hours|hrs)(played|watched|onrecord)?|playtimeh",
    "minutes": r"(total|play|playtime|time)?(minutes|mins)(played|watched)?|playtime(forever|min)",
    "plays": r"(total|num)?plays|playcount|listens|listencount|scrobbles",
}
SPENT = "|".join(UNITS[unit] for unit in ("hours", "minutes", "plays"))
SECONDS = r"(total|play|playtime|time)?(seconds|secs)(played|watched)?"
RATINGS = rf"(my|your|user|review|{_WHAT})?ratings?|overall|{UNITS['stars']}"
AMOUNTS = "|".join(
    [
        SPENT,
        "(play|watch)time|timeplayed|seconds|msplayed|(lineitem)?quantity|qty|units",
        "(view|click|purchase)?counts?",
    ]
)
WEAK_AMOUNTS = "amount|menge|anzahl|quantit[eé]|cantidad|views|clicks|purchases|visits|duration"
OTHER_ID = f"(?!{_DID}).+id"
NO_FEEDBACK = (
    rf"|.*({_ID}|price|cost|year|preis|prix|precio)|.*(release|birth|signup).*"
    r"|age|index|unnamed\d+|row|rank|month|zip|gender"
)
NO_VALUE = ".*(date|position|rank|discount|shipping)|(addtocart|sort)?order|sequence|tax|fee|day|hour|week"
LIKES = "label|target|votedup|(is)?(liked?|click(ed)?|recommend(ed)?|watched|seen|played|bought|purchased)"
YEAR = f"({_WHAT}|release)?year"

# A role goes to the column that fits its earliest pattern.
ROLES = {
    "user": [
        f"{_WHO}{_ID}|uid",
        f"{_WHO}s?",
        f"(steam|account|profile|userpseudo){_ID}|steamid64",
        f"{_WHO}(name|email)|email",
        "session(id)?",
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
        f"uts|{_DID}ts",
    ],
    "event": ["(event|action|behaviou?r|interaction|activity)(type|name)?"],
    "title": [f"{_TITLE}|lineitemname", f"name|{_WHAT}", f"{_WHAT}?description"],
    "genres": [f"{_WHAT}?genres?", f"{_WHAT}?categor(y|ies)(name)?"],
    "price": [f"({_WHAT}|lineitem|unit|sale|sales|selling)?(price|preis|prix|precio)(each|usd|eur|gbp)?"],
}
ITEM_ROLES = {
    "id": [ROLES["item"][0], "id", f"{_WHAT}|code|key|tconst", _SKU],
    "title": [_TITLE, "name", _WHAT],
    "genres": ROLES["genres"],
    "tags": ["tags?|keywords", ".*tags"],
    "description": [f"({_WHAT}|short)?description|overview|summary|synopsis|plot|about|text"],
    "image": ["(header|cover)?(image|img|picture|poster|thumbnail|cover|photo)(url|link|path)?"],
    "link": [f"({_WHAT}|imdb|store)?(url|link)|homepage|website"],
    "appid": ["(steam)?appid"],
}
_KNOWN = "|".join({tier for roles in (ROLES, ITEM_ROLES) for tiers in roles.values() for tier in tiers})


def key(name: str) -> str:
    """As keys, "Customer ID", "customer_id" and RecBole's "customer_id:token" are one name."""
    return re.sub(r":(token|float)\w*$|[\W_]", "", name.lower())


@lru_cache(4096)
def fits(name: str, pattern: str = _KNOWN) -> bool:
    """Whether a name fits, with or without a note in brackets."""
    return any(re.fullmatch(pattern, key(form)) for form in (name, re.sub(r"(?<=\w)\s*[(\[].*", "", name)))


def wider(name: str, item_name: str) -> bool:
    """Whether a column names the artist or album of the items, and not the items."""
    kinds = ["artist.*", "album.*", "(track|song).*"]
    return any(fits(name, kinds[at]) and fits(item_name, "|".join(kinds[at + 1 :])) for at in (0, 1))


def candidates(names: Mapping[str, str], tiers: list[str]) -> list[str]:
    """The columns that fit the earliest pattern that any of them fits."""
    fitting = ([column for column, name in names.items() if fits(name, pattern)] for pattern in tiers)
    return next(filter(None, fitting), [])
