"""What counts as a change of a page's text."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.site import prose
from webcrawl.policy.revisits.versions import version_of

BODY = "\n".join(prose(n, 40) for n in range(5))


def changes(texts):
    """Return a character for each visit after the first: # for a change, or else a dot."""
    version, marks = version_of(texts[0]), ""
    for text in texts[1:]:
        version = version_of(text, version.digest, version.outline)
        marks += "#" if version.changed else "."
    return marks


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("It costs 9.99 now", "It costs 9.98 now", "#"),
        ("It is safe", "It is not safe", "#"),
        ("価格は千円です。", "価格は百円です。", "#"),
        ("Stop, now", "Stop. Now", "#"),
        ("Shown at 9:05", "Shown at 23:59", "."),
        ("Shown at 11:59:59 AM today", "Shown at 12:00:01 p.m. today", "."),
        ("Made 2026-03-01T23:59:59.5Z", "Made 2026-03-01T00:00:01.25Z", "."),
        ("Doors open 2026-03-01 19:30", "Doors open 2026-03-02 19:30", "#"),
        ("At 9:05 it cost 10", "At 9:06 it cost 11", "#"),
        ("Scale 1:250", "Scale 1:251", "#"),
        ("They won 98:45", "They won 98:46", "#"),
    ],
)
def test_any_word_counts_at_once_and_a_clock_never(before, after, expected):
    assert changes([f"{BODY}\n{before}", f"{BODY}\n{after}"]) == expected


def shop(visitors, price=10, more=""):
    return f"{BODY}\nThe price is {price} euros and you are visitor {visitors} today{more}"


def test_a_counter_is_masked_after_three_changes_and_the_price_beside_it_is_not():
    assert changes([shop(n, 10 if n < 6 else 12) for n in range(9)]) == "###..#.."


@pytest.mark.parametrize("more", [" Sold out", "\nSold out", " 500"])
def test_what_is_added_beside_a_masked_counter_counts(more):
    assert changes([shop(n, more=more * (n > 5)) for n in range(9)]) == "###..#.."


def test_a_price_counts_though_it_differs_on_every_visit():
    assert changes([shop(1, price=n) for n in range(9)]) == "#" * 8


def test_changes_that_do_not_come_in_a_row_are_never_masked():
    assert changes([shop(n // 2) for n in range(13)]) == ".#" * 6


def test_a_span_that_has_stopped_changing_counts_again_and_its_outline_is_dropped():
    texts = [shop(n) for n in (*range(8), *[7] * 5)]
    assert changes([*texts, shop(8)]) == "###" + "." * 9 + "#"
    version = version_of(texts[0])
    for text in texts[1:]:
        version = version_of(text, version.digest, version.outline)
    assert version.outline == ""


def test_rotating_adverts_are_masked_though_one_may_come_twice():
    adverts = [
        "Ad: buy the best shoes now",
        "Ad: try the new phone for $99",
        "Ad: cheap flights to the sun",
    ]
    shown = [adverts[n] for n in (0, 1, 2, 0, 1, 2, 2, 1, 0, 0, 2, 1)]
    assert changes([f"Title\n{advert}\n{BODY}" for advert in shown]) == "###........"


def test_a_counter_on_a_long_page_is_masked_too():
    long = "\n".join(prose(n, 60) for n in range(200))
    marks = changes([f"{long}\n{prose('last', 90)} seen {n} times" for n in range(9)])
    assert marks == "####...."


@pytest.mark.parametrize(
    "page",
    [
        lambda n: prose(n),
        lambda n: f"{BODY}\n{prose(f'lead {n}', 150)}",
        lambda n: BODY + "".join(f"\nComment {c}: well said" for c in range(n)),
        lambda n: BODY + "".join(f"\n{prose(f'news {c}', 6)}" for c in range(n, n + 5)),
        lambda n: f"{n}",
    ],
    ids=["rewritten", "a new lead", "growing", "a sliding list", "nothing but a number"],
)
def test_real_news_on_every_visit_is_never_masked(page):
    assert changes([page(n) for n in range(12)]) == "#" * 11


@given(st.lists(st.text("ab 1:0\n", max_size=30), min_size=2, max_size=8))
def test_any_texts_can_be_compared_and_a_repeat_is_no_change(texts):
    assert changes([*texts, texts[-1]]).endswith(".")


def test_one_edited_word_anywhere_is_seen_on_a_page_with_a_masked_counter():
    words, chance = BODY.split(" "), random.Random(0)
    for place in chance.sample(range(len(words)), 30):
        edited = " ".join([*words[:place], "x" + words[place], *words[place + 1 :]])
        texts = [shop(n) for n in range(6)] + [shop(6).replace(BODY, edited)]
        assert changes(texts) == "###..#"
