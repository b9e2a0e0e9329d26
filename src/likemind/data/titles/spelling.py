"""The forms in which titles are compared, as Polars expressions: "the matrix" is "Matrix, The (1999)"."""

import polars as pl

BREAK = ":"  # stands as a word of its own between a title and its subtitle

_BRACKETS = r"\s\((?:[^()]|\([^()]*\))*\)"
_YEAR = r"\(((?:18|19|20)\d\d)\)\s*$"
_ARTICLES = "the|an?|l[aeo]s?|l'|el|il|der|die|das"
_AUTHOR = r"^(\w+ \w+['\u2019][sS]) "  # "Sid Meier's" is left out as readily as a subtitle
# What parts words, less the single spaces, which are the most and need no replacing.
_NOT_IN_WORDS = r"[^\p{L}\p{N}\p{M}]{2,}|[^\p{L}\p{N}\p{M} ]"
_NUMERALS = (
    "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth",
)
_EDITION = (
    r"(?: :)?(?: the)? (?:"
    r"(?:game of the year|goty|hd|remastered|redux|deluxe|enhanced|definitive|directors cut)(?: edition)?"
    r"|(?:special|complete|gold|ultimate|legendary|premium|standard|anniversary|collectors|extended|maximum"
    r"|steam) (?:edition|collection|pack))"
    r"| : \w+ edition"
)

# One spelling for each word that has several.
STANDARD = {
    **{word: str(value) for words in _NUMERALS for value, word in enumerate(words.split(), 1)},
    "brothers": "bros",
    "doctor": "dr",
    "ep": "episode",
    "mister": "mr",
    "pt": "part",
    "versus": "vs",
    "volume": "vol",
}
# What people add or leave out without meaning another title.
PART_WORDS = frozenset({"part", "episode", "vol", "chapter"})
LEFT_OUT_OF_KEYS = PART_WORDS | {"the", "and"}
MINOR_WORDS = PART_WORDS | {"the", "a", "an", "and", "of", "or", "in", "on", "at", "to", "for", "from", "vs"}


def year(title: pl.Expr) -> pl.Expr:
    """The year in brackets at a title's end, as text."""
    return title.str.extract(_YEAR)


def without_year(title: pl.Expr) -> pl.Expr:
    return title.str.replace(_YEAR, "")


def in_brackets(title: pl.Expr) -> pl.Expr:
    """The list of what a title gives in brackets, less "a.k.a." and the year."""
    opening_or_end = r"(?i)^\s\((?:a\.?k\.?a\.? )?|\)$"
    return (
        without_year(title)
        .str.extract_all(_BRACKETS)
        .list.eval(pl.element().str.replace_all(opening_or_end, ""))
    )


def without_brackets(title: pl.Expr) -> pl.Expr:
    return without_year(title).str.replace_all(_BRACKETS, "")


def normalize(title: pl.Expr) -> pl.Expr:
    """Lower-case words, the article first, without accents, punctuation, trademark signs or the year."""
    return _folded(title).str.replace_all(_NOT_IN_WORDS, " ").str.strip_chars()


def _folded(title: pl.Expr) -> pl.Expr:
    accented = pl.when(title.str.contains(r"[^\x00-\x7f]")).then(title)  # only these need the slow step
    decomposed = accented.str.replace_all("[™®©]", "").str.normalize("NFKD").fill_null(title)
    lowered = decomposed.str.to_lowercase().str.replace_all(r"\((?:tm|r)\)", "")
    return (
        without_year(lowered)
        .str.replace(rf"^([^(]+?), ({_ARTICLES})\s*($|[(:])", "${2} ${1} ${3}")
        .str.replace_all(r"[\u0300-\u036f'\u2019]", "")
    )


def words(title: pl.Expr) -> pl.Expr:
    """Like `normalize`, but with numbers as words of their own, and a `BREAK` before each subtitle.

    The signs that tell titles apart stay, as words: "C++" is not "C".
    """
    return (
        _folded(title.str.replace(_AUTHOR, f"${{1}}{BREAK} "))
        .str.replace_all(r"(\d),(\d{3})\b", "${1}${2}")
        .str.replace_all(r"(\d\d)k\b", "${1}000")
        .str.replace_all(r"&| \+ ", " and ")
        .str.replace_many(["+", "# "], [" plus ", " sharp "])
        .str.replace(r"#$", " sharp")
        .str.replace_all(r"[:(\u2013\u2014]| - ", f" {BREAK} ")
        .str.replace_all(r"(\d)(?:st|nd|rd|th)\b|(\d)(\p{L})", "${1}${2} ${3}")
        .str.replace_all(r"(\p{L})(\d)", "${1} ${2}")
        .str.replace_all(r"[^\p{L}\p{N}\p{M}:]{2,}|[^\p{L}\p{N}\p{M}: ]", " ")
        .str.strip_chars(f" {BREAK}")
    )


def without_edition(title_words: pl.Expr) -> pl.Expr:
    """The `words` of a title, less a closing "GOTY Edition" or the like."""
    return title_words.str.replace(f"(?:{_EDITION})+$", "")


def plain_key(title_words: pl.Expr) -> pl.Expr:
    """Equal for titles that differ only in case, accents, punctuation and spacing. 1.5 is still not 15."""
    numbers_apart = title_words.str.replace_all(r"(\d)[ :]+(\d)", "${1}.${2}")
    return numbers_apart.str.replace_many([" ", BREAK], ["", ""]).replace("", None)


def loose_key(title_words: pl.Expr) -> pl.Expr:
    """Equal also where titles differ in their edition, articles, "and", "part" or the form of a numeral."""
    word = pl.element().replace(STANDARD)
    kept = word.filter(~word.is_in(list(LEFT_OUT_OF_KEYS)))
    each = without_edition(title_words).str.replace("^an? ", "").str.split(" ")
    return plain_key(each.list.eval(kept).list.join(" "))
