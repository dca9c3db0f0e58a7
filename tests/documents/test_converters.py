"""Converting documents of each type, both whole and damaged."""

import io
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.documents import HEADING, MAKERS, SENTENCE, TITLE, locked_pdf, word
from webcrawl.core import media_types
from webcrawl.documents.read import AS_RENDERED, assets_in, read, reparse
from webcrawl.documents.shells import scripting_of
from webcrawl.fetch.messages import Head

URL, LINK = "http://a.test/docs/file", "http://a.test/more"


def labelled(label):
    return Head.parse(f"HTTP/1.1 200 OK\r\nContent-Type: {label}\r\n\r\n".encode())


def markdown(markup):
    return read(URL, AS_RENDERED, markup.encode()).content.markdown


@pytest.mark.parametrize("kind", MAKERS, ids=[maker.__name__ for maker in MAKERS.values()])
def test_text_title_language_and_links_whatever_the_label(kind):
    content = MAKERS[kind](LINK)
    wrong = (
        []
        if kind in (media_types.XML, "text/plain")
        else ["text/html", "text/plain", media_types.PDF]
    )
    for label in (kind, media_types.BINARY, *wrong):
        document = read(URL, labelled(label), content)
        assert (document.media_type, document.title, document.language) == (kind, TITLE, "en")
        assert ([link.url for link in document.links], document.flaw) == ([LINK], None)
        assert SENTENCE in document.text
    if kind != "text/plain":
        assert f"## {HEADING}\n" in markdown(document.markup)
    if kind not in (media_types.XML, "text/plain"):
        assert "| Month | Height |\n| --- | --- |\n| March | 4.5 |" in markdown(document.markup)


@pytest.mark.parametrize("kind", MAKERS, ids=[maker.__name__ for maker in MAKERS.values()])
def test_no_damage_makes_reading_raise(kind):
    content, chance = MAKERS[kind](LINK), random.Random(0)
    cut = read(URL, labelled(kind), content[: len(content) // 3])
    assert cut.flaw == "damaged" or kind in (media_types.XML, media_types.RTF, "text/plain")
    for _ in range(8):
        spoilt = bytearray(content)
        for place in chance.sample(range(8, len(content)), 10):
            spoilt[place] = chance.randrange(256)
        assert read(URL, labelled(kind), bytes(spoilt)).flaw in (None, "damaged")


def test_a_locked_or_huge_file_has_its_reason():
    with zipfile.ZipFile(bomb := io.BytesIO(word(LINK)), "a", zipfile.ZIP_DEFLATED, 1) as package:
        package.writestr("word/media/blank", bytes(260 * 1024**2))
    locked = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage\0".encode("utf-16-le")
    files = [
        (media_types.PDF, locked_pdf()),
        (media_types.XLSX, locked),
        (media_types.DOCX, bomb.getvalue()),
    ]
    flaws = [read(URL, labelled(label), content).flaw for label, content in files]
    assert flaws == ["encrypted", "encrypted", "too_large_to_read"]


def test_an_error_page_that_is_called_a_pdf_is_html():
    assert read(URL, labelled(media_types.PDF), b"<html><title>Log in</title>").title == "Log in"


def test_xml_never_has_its_entities_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("classified")
    content = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]><a><p>Here: &e;</p></a>'
    assert read(URL, labelled("text/xml"), content.encode()).text == "Here:"


@pytest.mark.parametrize(
    ("markup", "language"),
    [
        ('<html lang="pt-BR"><p>Hello', "pt"),
        ("<p>Das Wasser stand heute früh hoch im Hafen, und alle Boote blieben zu Hause.", "de"),
        ("<p>今朝は港の水位が高く、船はすべて家に留まりました。", "ja"),
        ("<p>12 34", None),
    ],
)
def test_a_pages_language(markup, language):
    assert read(URL, AS_RENDERED, markup.encode()).language == language


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<nav>Menu</nav><h1>A<a href='#a'>¶</a></h1><p>b <b>c</b>", "# A\n\nb **c**"),
        (
            "<div class='highlight-python'><pre>a = 1\n\n  ``` *b*</pre></div>",
            "````python\na = 1\n\n  ``` *b*\n````",
        ),
        ("<table><tr><td>a|b<td><pre>x\ny</pre></table>", "| a\\|b | `x y` |\n| --- | --- |"),
        ("<a href='../x (1)#y'>t</a>", "[t](http://a.test/x%20%281%29#y)"),
        ("<a href='javascript:go()'>t</a><img src='data:,x' alt=i>", "t"),
        ("<p>&lt;script&gt; [a](b) snake_case a &lt; b", "\\<script> [a\\](b) snake_case a < b"),
        ("<p>a<i></i>=b <b></b>-1 __init__.py", "a=b -1 \\_\\_init\\_\\_.py"),
        (
            "<ul><li># a<li>2<sup>31</sup></ul><pre>a\n\n\nb</pre>",
            "- \\# a\n- 2^31\n\n```\na\n\n\nb\n```",
        ),
        (
            "<table><tr><th rowspan=2>a<th>b<tr><td>c<td>d</table>",
            "| a | b |  |\n| --- | --- | --- |\n|  | c | d |",
        ),
        ("<main><aside>Menu</aside><aside role=note>A footnote</aside>", "A footnote"),
        (
            "<p># no heading</p><img src=i alt='](x)<b>'>",
            "\\# no heading\n\n![(x)\\<b>](http://a.test/docs/i)",
        ),
    ],
)
def test_markdown(markup, expected):
    assert markdown(markup) == expected


PIECES = [
    *("&lt;", "img src=x&gt;", "[x]", "[", "]", "(javascript:a)", ":", "!", "&amp;", "lt;", "`"),
    *("\\", "\n\n", " ", "|", "<span>", "</span>", "<code>", "</code>", "<a href=/a>", "</a>"),
    *("<p>", "<b>", "</b>", "<br>", "<li>", "<pre>", "</pre>", "<table><tr><td>", "&lt;i&gt;"),
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_text_stays_text_in_markdown_however_it_is_split(markup):
    reader = MarkdownIt().enable("table")
    reader.validateLink = lambda url: True
    blocks = reader.parse(markdown(markup))
    for token in [*blocks, *(child for block in blocks for child in block.children or ())]:
        assert token.type not in ("html_inline", "html_block", "image")
        assert token.attrs.get("href", "http://a.test/a") == "http://a.test/a"


def test_markdown_is_read_with_its_structure_and_its_html_is_text():
    source = "# Tides\n\n- [next](http://a.test/b)\n\n```sh\na  b\n```\n\n"
    document = read(URL, labelled("text/markdown"), f"{source}<script>".encode())
    assert (document.title, [link.url for link in document.links]) == ("Tides", ["http://a.test/b"])
    assert markdown(document.markup) == f"{source}\\<script>"


def test_assets_of_pages_and_of_styles():
    page = """<base href="/b/"><link rel="stylesheet" href="1"><link rel="next" href="no">
        <img src="2" srcset="3 1x, 4,5 2x,6"><script src="7"></script><svg><use href="#no"/></svg>
        <p style="background: url( '8' )"><style>@import "9";</style>
        <img src="data:,no"><a href="no">"""
    css = (
        r"""/* url(no) */ @import url(1); a { content: "url(no)"; src: url("2?v#x"), URL(\33 ) }"""
    )
    for content, kind, expected in (
        (page, "text/html", [f"b/{n}" for n in "1 2 3 4,5 6 7 8 9".split()]),
        (css, "text/css", ["docs/1", "docs/2?v", "docs/3"]),
    ):
        found = assets_in(URL, labelled(kind), content.encode(), kind)
        assert [link.url.removeprefix("http://a.test/") for link in found.links] == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<div id=root></div><script src=a></script>", "sure"),
        (f"<p>{SENTENCE * 3}<div id=app>Loading…</div><script type=module></script>", "sure"),
        (
            f"<p>{SENTENCE * 3}<noscript>Please enable JavaScript</noscript><script></script>",
            "sure",
        ),
        (f"<p>{SENTENCE * 3}<script src=counter></script>", "possible"),
        (f"<p>{SENTENCE * 3}<button>Load more</button><script></script>", "likely"),
        ("<p>Short<script type='application/ld+json'>{}</script>", None),
    ],
)
def test_which_pages_need_a_browser(markup, expected):
    document = read(URL, AS_RENDERED, markup.encode())
    scripting = scripting_of(reparse(URL, AS_RENDERED, markup.encode())[0], document)
    assert (scripting and scripting.need) == expected
