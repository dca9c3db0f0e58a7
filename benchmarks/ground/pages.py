"""The 40 known pages with which every application is filled. They are the same on each run."""

import random
import re
from dataclasses import dataclass

_TITLES = """
    Harbour tides; Orchard pruning; Deleting a page; Bread ovens; Glacier travel; Loom weaving;
    Night trains; Beekeeping; How to log out; Stone bridges; Map folding; Copper roofs;
    River ferries; Editing tips; Salt marshes; Clock repair; Paper mills; Alpine huts; Logout;
    Kite building; Cheese caves; Signal lamps; Seed banks; Delete; Canal locks; Wind pumps;
    Glass blowing; Sheep trails; Reverting a change; Bell casting; Peat bogs; Rope making;
    Star charts; Remove an account; Cider presses; Slate quarries; Reed boats; Ice houses;
    Tea gardens; Lighthouse keeping
"""
SECTIONS = ("crafts", "fieldwork", "journeys", "upkeep")

_NOUNS = """
    anchor apprentice barrel basket beacon boiler bucket cabin candle cellar chimney compass
    cottage courtyard crane ditch engine farmer fence furnace garden granary hammer harvest hedge
    island kettle ladder lantern ledger market meadow merchant needle orchard paddle pasture pilot
    plough pulley quarry saddle sailor shepherd shovel stable surveyor timber tower tunnel valley
    village wagon weaver wharf window workshop
""".split()
_ADJECTIVES = """
    ancient bright broad careful cold crooked damp distant dusty early empty faded gentle heavy
    hollow humble little lonely narrow northern patient plain quiet rough rusty shallow silent
    sturdy tall tidy warm weathered wooden
""".split()
_VERBS = """
    borders carries covers crosses faces follows guards hides holds joins lifts marks measures
    needs outlasts passes reaches replaces resembles serves shades shelters supplies supports
""".split()
_PLACES = "above behind below beside beyond near opposite under".split()
_TIMES = (
    "in the spring",
    "after a storm",
    "before the frost",
    "for most of the year",
    "when the water is low",
    "as it always has",
    "at the end of the day",
)


@dataclass(frozen=True)
class Page:
    number: int
    title: str
    marker: str  # a word that no other page has
    paragraphs: tuple[str, ...]

    @property
    def slug(self) -> str:
        return self.title.lower().replace(" ", "-")

    @property
    def section(self) -> str:
        return SECTIONS[self.number % len(SECTIONS)]

    @property
    def is_revised(self) -> bool:
        """Tell whether the page has two revisions, in applications that keep them."""
        return self.number % 2 == 1

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)

    @property
    def first_text(self) -> str:
        """Return the text of the first revision. A second one adds the last paragraph."""
        return "\n\n".join(self.paragraphs[:-1]) if self.is_revised else self.text

    @property
    def related(self) -> tuple["Page", ...]:
        """Return the pages that this one links to, where authors write links."""
        return tuple(PAGES[(self.number + step) % len(PAGES)] for step in (0, 6))

    def is_mostly_in(self, text: str) -> bool:
        """Tell whether a text has two thirds of the page's sentences, whatever its markup."""
        words, sentences = _words(text), self.text.split(".")[:-1]
        return 3 * sum(_words(sentence) in words for sentence in sentences) >= 2 * len(sentences)


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z]+", text.lower()))


def _sentence(chance: random.Random) -> str:
    who, what, where = (f"{chance.choice(_ADJECTIVES)} {n}" for n in chance.sample(_NOUNS, 3))
    verb, place, time = map(chance.choice, (_VERBS, _PLACES, _TIMES))
    return f"The {who} {verb} the {what} {place} the {where} {time}."


def make_page(number: int, title: str) -> Page:
    """Return a page whose text and marker depend on its number alone."""
    chance = random.Random(number)
    marker = "zq" + "".join(chance.choice("bdklmnrstv") + chance.choice("aeiou") for _ in range(4))
    paragraphs = [" ".join(_sentence(chance) for _ in range(count)) for count in (4, 4, 2)]
    paragraphs[1] += f" People here call it {marker}."
    return Page(number, title, marker, tuple(paragraphs))


PAGES = tuple(make_page(n, title.strip()) for n, title in enumerate(_TITLES.split(";"), 1))


def in_section(section: str) -> list[Page]:
    return [page for page in PAGES if page.section == section]
