"""Where each piece of format 1's crawl-wide state belongs in format 2. No value changes.

Format 1 kept that state in a table called `shared`, and as the state of hosts with names such as
"(run)", which no real host can have.
"""

from typing import NamedTuple

SHARED = "shared"


class Rule(NamedTuple):
    """The names of `source` that match `pattern` go to `section`.

    A pattern that ends in * matches a prefix, which the new name leaves out. Any other matches a
    whole name, which becomes `name` if that is given. The first rule that matches applies.
    """

    source: str
    pattern: str
    section: str
    name: str = ""


RULES = [
    Rule(SHARED, "spider", "crawl"),
    Rule(SHARED, "likeness", "crawl", "similarity"),
    Rule(SHARED, "options", "crawl"),
    Rule(SHARED, "settings", "crawl"),
    Rule(SHARED, "rebuilding", "crawl"),
    Rule(SHARED, "seed *", "seeds"),
    Rule(SHARED, "found *", "found seeds"),
    Rule(SHARED, "worker *", "joined"),
    Rule(SHARED, "grounds *", "refusal rules"),
    Rule(SHARED, "rules *", "admission rules"),
    Rule("(controls)", "*", "controls"),
    Rule("(workers)", "*", "workers"),
    Rule("(classifiers)", "*", "classifiers"),
    Rule("(examples)", "*", "examples"),
    Rule("(run)", "run", "crawl"),
    Rule("(run)", "timetable", "crawl"),
    Rule("(run)", "rules *", "changed robots"),
    Rule("(run)", "links *", "shared visits"),
    Rule("(order)", "order", "crawl"),
    Rule("(order)", "epoch", "crawl"),
    Rule("(order)", "rescored", "crawl"),
    Rule("(order)", "*", "replays"),
    Rule("(resources)", "checks", "crawl", "checks links"),
    Rule("(resources)", "render *", "render modes"),
    Rule("(resources)", "*", "fetches assets"),
    *(Rule(f"(links {number})", "*", f"links {number}") for number in range(64)),
]
SOURCES = {rule.source: [r for r in RULES if r.source == rule.source] for rule in RULES}


def destination(source: str, name: str) -> tuple[str, str] | None:
    """Return the section and the name that a value moves to, or None if it does not move."""
    for rule in SOURCES[source]:
        if rule.pattern.endswith("*") and name.startswith(prefix := rule.pattern[:-1]):
            return rule.section, name.removeprefix(prefix)
        if rule.pattern == name:
            return rule.section, rule.name or name
    return None
