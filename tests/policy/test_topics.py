"""Terms, relevance, the text around links, and the link classifier."""

import pytest

from webcrawl.documents.contexts import link_contexts
from webcrawl.documents.read import read, reparse
from webcrawl.fetch.messages import Head
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.policy.topics.features import LinkFeatures
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.policy.topics.terms import language_of, terms
from webcrawl.policy.topics.topic import Topic

URL = "http://example.org/"
HEAD = Head.parse(b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n")
GERMAN = "Die Häuser der Stadt sind alt, und wir wohnen in einem von ihnen mit den Kindern."


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("The computers are running", "en", "comput run"),
        ("C++, C# and C", "en", "cplusplus csharp c"),
        ("Die Häuser und das Haus", "de", "haus haus"),
        ("les chevaux et le cheval", "fr", "cheval cheval"),
        ("Книги и книга", "ru", "книг книг"),
        ("蘭の花", "ja", "蘭 の 花"),
        ("Running", "no such \ud800", "running"),
    ],
)
def test_terms(text, language, expected):
    assert terms(text, language) == expected.split()


@pytest.mark.parametrize(
    ("text", "declared", "expected"),
    [
        (GERMAN, None, "de"),
        (GERMAN, "en-US", "de"),
        ("Haus", "DE_at", "de"),
        ("x", None, "en"),
        ("", "nb", "no"),
    ],
)
def test_the_language(text, declared, expected):
    assert language_of(text, declared) == expected


def test_a_topic_is_stemmed_as_the_page_is():
    page = read(URL, HEAD, f'<p>{GERMAN * 3}<a href="/a">Häuser</a>'.encode())
    relevance, features, _ = score_topic(Topic("das Haus"), page, {})
    assert relevance > 0.5
    assert features[URL + "a"].anchor == 1


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>far <p>one <b><a href=a>link</a></b> two <p>away", "one two"),
        ("<p><a href=b>x</a> one <a href=a>link</a> two <a href=c>y</a> away", "one two"),
        ("<dl><dt><a href=a>link</a><dd>what it is</dl>", "what it is"),
        ("<ul><li><a href=a>link</a><li><a href=b>other</a> away</ul>", ""),
        ("<p>one <a href=a>link</a><script>away</script>", "one"),
    ],
)
def test_the_text_around_a_link(markup, expected):
    assert (
        link_contexts(*reparse(URL, HEAD, markup.encode()))[URL + "a"].split() == expected.split()
    )


def test_misses_alone_do_not_outweigh_an_anchor_that_names_the_topic():
    classifier, named = Classifier(), LinkFeatures(anchor=1, words="orchid|shop|")
    for _ in range(100):
        classifier.learn(named, 0)
    assert (
        Classifier().promise(named) > classifier.promise(named) > classifier.promise(LinkFeatures())
    )


def test_workers_pool_what_each_has_learnt():
    ours, theirs = Classifier(), Classifier()
    ours.learn(LinkFeatures(words="red||"), 1)
    theirs.learn(LinkFeatures(words="blue||"), 1)
    mean, topic = Classifier.decode(Classifier.mean([ours, theirs]).encode("colours"))
    assert (
        mean.promise(LinkFeatures(words="red||"))
        == mean.promise(LinkFeatures(words="blue||"))
        > mean.promise(LinkFeatures())
    )
    assert topic == "colours"


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 1, "topic": "", "finds": 1, "weights": {"a": NaN}}']
)
def test_what_is_no_classifier(text):
    with pytest.raises(ValueError, match="no link classifier"):
        Classifier.decode(text)
