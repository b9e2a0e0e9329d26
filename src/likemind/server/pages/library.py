"""A visitor's library as it travels with each request: its lines, and what the visitor has corrected."""

import binascii
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from likemind.data.events import Kind
from likemind.errors import InputError
from likemind.io.library import MAX_ITEMS, Library, Line, Unread, read_history
from likemind.io.sources import Upload
from likemind.server.pages.site import Item, Site, for_visitor

LARGEST_UNPACKED = 1 << 25  # bytes, which hold the longest library and the largest file that is kept
LARGEST_KEPT_FILE = 1 << 22  # bytes; with a larger one, later requests would pass the limit on a body
MOST_ANSWERS = 3  # each costs one more reading of the file
MOST_UNREAD = 50


class KeptLine(NamedTuple):
    """A `Line` with ids in place of item numbers, which a refit changes."""

    name: str
    value: float | None
    kind: Kind
    item: str | None
    guessed: bool
    suggestions: tuple[str, ...]
    time: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None


class KeptQuestion(NamedTuple):
    text: str
    choices: list[str]
    chosen: int


class Row(NamedTuple):
    """A line as the visitor checks it."""

    number: int
    name: str
    value: float | None
    item: Item | None
    suggestions: list[Item]


class CarriedLibrary(BaseModel):
    """All that the pages need of an upload. The server keeps none of it.

    Attributes:
        lines: The lines as they were read.
        corrections: For a line's name, the id that the visitor chose or accepted. None leaves the line out.
        unread: The first lines that could not be read.
        n_unread: How many there are in all.
        notices: Sentences on how the values were taken.
        questions: The doubts about the columns, each with the choice that the lines were read by.
        file, file_name: The upload, kept only where another answer would mean reading it again.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    lines: list[KeptLine] = Field(max_length=MAX_ITEMS)
    corrections: dict[str, str | None] = {}
    unread: list[Unread] = []
    n_unread: int = 0
    notices: list[str] = []
    questions: list[KeptQuestion] = []
    file: bytes = b""
    file_name: str = ""

    @classmethod
    def read(cls, site: Site, source: Any, answers: tuple[int, ...] = ()) -> Self:
        """Read an upload or a store's rows, with the visitor's answers to its questions in turn."""
        options: dict[str, Any] = {}
        questions: list[KeptQuestion] = []
        library = read_history(source, site.data, hidden=site.recommender.hidden)
        while library.question and len(questions) < MOST_ANSWERS:
            text, choices, chosen = library.question
            is_answered = len(questions) < len(answers)
            chosen = answers[len(questions)] if is_answered else chosen
            if not 0 <= chosen < len(choices):
                raise InputError("That is not one of the answers.")
            questions.append(KeptQuestion(text, [choice.label for choice in choices], chosen))
            if not is_answered:
                break
            options |= choices[chosen].options
            library = read_history(source, site.data, hidden=site.recommender.hidden, **options)
        keeps_file = questions and isinstance(source, Upload) and len(source.content) <= LARGEST_KEPT_FILE
        return cls(
            lines=[_kept(site, line) for line in library.lines],
            unread=[one._replace(cause=for_visitor(one.cause)) for one in library.unread[:MOST_UNREAD]],
            n_unread=len(library.unread),
            notices=[for_visitor(notice) for notice in library.notices],
            questions=questions,
            file=source.content if keeps_file else b"",
            file_name=source.name if keeps_file else "",
        )

    def packed(self) -> str:
        return urlsafe_b64encode(zlib.compress(self.model_dump_json().encode())).decode()

    @classmethod
    def unpack(cls, packed: Any) -> Self:
        try:
            text = zlib.decompressobj().decompress(urlsafe_b64decode(packed), LARGEST_UNPACKED)
            return cls.model_validate_json(text)
        except binascii.Error, zlib.error, ValidationError, ValueError:
            raise InputError("The library did not arrive whole. Choose its file again.") from None

    # The visitor's changes

    def answered(self, site: Site, question: int, answer: int) -> Self:
        """Read again under another answer. Later questions may have followed from the old one, and lapse."""
        earlier = tuple(one.chosen for one in self.questions[:question])
        library = self.read(site, Upload(self.file_name, self.file), (*earlier, answer))
        return library.model_copy(update={"corrections": self.corrections})

    def corrected(self, corrections: dict[str, str | None]) -> Self:
        return self.model_copy(update={"corrections": self.corrections | corrections})

    def name_of(self, number: int) -> str:
        if not 0 <= number < len(self.lines):
            raise InputError(f"The library has no line {number}.")
        return self.lines[number].name

    @property
    def open_guesses(self) -> dict[str, str | None]:
        """The guesses that the visitor has neither accepted nor changed."""
        return {
            line.name: line.item for line in self.lines if line.guessed and line.name not in self.corrections
        }

    # What it comes to

    def item_ids(self) -> list[str | None]:
        """Each line's item, once corrected."""
        return [self.corrections.get(line.name, line.item) for line in self.lines]

    def library(self, site: Site) -> Library:
        numbers = site.data.items.find(item or "" for item in self.item_ids()).tolist()
        lines = [
            Line(line.name, line.value, line.kind, number if number >= 0 else None, time=line.time)
            for line, number in zip(self.lines, numbers, strict=True)
        ]
        return Library.of(lines, site.data)

    def groups(self) -> dict[str, list[int]]:
        """The first line of each name, under "unmatched", "guessed", "matched" or "left out"."""
        groups: dict[str, list[int]] = {"unmatched": [], "guessed": [], "matched": [], "left out": []}
        seen = set()
        for number, (line, item) in enumerate(zip(self.lines, self.item_ids(), strict=True)):
            if line.name in seen:
                continue
            seen.add(line.name)
            if line.name in self.corrections:
                groups["matched" if item else "left out"].append(number)
            else:
                groups["unmatched" if item is None else "guessed" if line.guessed else "matched"].append(
                    number
                )
        return groups

    def row(self, site: Site, number: int) -> Row:
        line = self.lines[number]
        item_id = self.corrections.get(line.name, line.item)
        others = dict.fromkeys(one for one in (line.item, *line.suggestions) if one and one != item_id)
        matched = site.items_by_id([item_id] if item_id else [])
        return Row(number, line.name, line.value, next(iter(matched), None), site.items_by_id(others))


def _kept(site: Site, line: Line) -> KeptLine:
    ids = site.data.items.text
    item = None if line.item is None else ids[line.item]
    suggestions = tuple(ids[number] for number in line.suggestions)
    return KeptLine(line.name, line.value, line.kind, item, line.guessed, suggestions, line.time)
