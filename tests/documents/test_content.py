"""A page's content as text and Markdown, its metadata, and its chunks."""

import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import webcrawl
from tests.support.site import links, prose
from webcrawl.documents.content.chunks import chunks_of

URL = "http://a.test/docs/page"
CODE = "for jar in shelf:\n    jar.open()"
FENCED = f"```python\n{CODE}\n```"
TEX = '<annotation encoding="application/x-tex">5^{3}</annotation>'
MATH = f"<math><semantics><msup><mn>5</mn><mn>3</mn></msup>{TEX}</semantics></math>"


def read(markup, **selectors):
    return webcrawl.read(markup, URL, **selectors)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            '<pre class="language-python"><span class="lineno">41</span>for jar in shelf:\n'
            '<span class="lineno">42</span>    jar.open()</pre>',
            FENCED,
        ),
        (
            '<div class="language-python highlight"><table class="highlighttable"><tr>'
            '<td class="linenos"><div class="linenodiv"><pre>1\n2</pre></div>'
            f'<td class="code"><div><pre><code>{CODE}\n</code></pre></div></table></div>',
            FENCED,
        ),
        (
            '<table><tr><td class="lines-num">1<td class="lines-code"><code>if a:\n</code>'
            '<tr><td class="lines-num">2<td class="lines-code"><code>  b\n</code></table>',
            "```\nif a:\n  b\n```",
        ),
        ("<pre><div>a</div><div>  b</div>c<br><br>d</pre>", "```\na\n  b\nc\n\nd\n```"),
        (
            '<div class="tabbed-set"><div class="tabbed-labels"><label>Linux</label>'
            '<label>macOS</label></div><div class="tabbed-content"><div><p>apt</div>'
            "<div><p>brew</div></div></div>",
            "Linux\n\napt\n\nmacOS\n\nbrew",
        ),
        (
            "<div><ul role=tablist><li role=tab>A<li role=tab>B</ul><div role=tabpanel>a</div>"
            "<div role=tabpanel hidden>b</div></div>",
            "A\n\na\n\nB\n\nb",
        ),
        (f"<p>It is {MATH}.", "It is $5^{3}$."),
        (f'<span class=katex>{MATH}<span class="katex-html">53</span></span>', "$5^{3}$"),
        ('<div class="arithmatex">\\[a_1 < b\\]</div>', "$$a_1 < b$$"),
        (
            '<p>Tides<sup><a href="#fn:1">1</a></sup> turn.<ol><li id="fn:1"><p>Twice a day. '
            '<a href="#fnref:1">↩</a></ol>',
            "Tides[^1] turn.\n\n[^1]: Twice a day.",
        ),
        ("<main>Home</main><main><p>The article itself</main>", "The article itself"),
        (
            '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main>'
            '<div hidden id="S:0"><p>Streamed</p></div>',
            "Streamed",
        ),
        ("<p>Feuer&shy;wehr&shy;haus", "Feuerwehrhaus"),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        ("<ul><li><p>a<pre>b\n\n c</pre><li>d</ul>", "- a\n\n  ```\n  b\n\n   c\n  ```\n\n- d"),
        ("<blockquote><p>a<br>b<p>c</blockquote>", "> a  \n> b\n>\n> c"),
        ('<a href="/x"><h2>Card</h2></a>', "## [Card](http://a.test/x)"),
        ("<p>Go!<p>x<sup>n+1</sup> on the 1<sup>st</sup>", "Go!\n\nx^(n+1) on the 1st"),
        (
            "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>",
            r"$\frac{1}{x^{2}}$",
        ),
        ("<i>a</i><i>b</i> は<b>「重要」</b>です", "*ab* は「重要」です"),
        ("<pre>``\u2028`\n&lt;img></pre>", "```\n``\n`\n<img>\n```"),
        ("<p>~<b></b>~<b></b>~", "\\~\\~\\~"),
        ("<a href=/a>x] <code>c</code></a>", "[x\\] `c`](http://a.test/a)"),
        (
            "<table><td><pre>42</pre><td><pre>²</pre><td colspan=90></table>",
            "| `42` | `²` |\n| --- | --- |",
        ),
        ('<main><p>a<aside class="admonition warning">Hot</aside></main>', "a\n\nHot"),
        (
            '<p>a<a class="footnote-reference" href="#id3">[1]</a><aside class="footnote" id="id3">'
            '<span class="label">[1]</span><p>b</aside>',
            "a[^1]\n\n[^1]: b",
        ),
        ("<p>1986. A year", "1986\\. A year"),
        ('<h2>Bees<span class="mw-editsection">[<a href="?e">edit</a>]</span></h2>', "## Bees"),
        (
            '<div id="toc"><a href="#a">Bees</a></div><p>Text'
            '<div id="respond">Reply<textarea></textarea></div>',
            "Text",
        ),
    ],
)
def test_markdown_is_what_a_person_would_write(markup, expected):
    assert read(markup).markdown == expected


def test_code_keeps_its_indentation_in_the_text():
    assert read(f"<p>Like so:<pre>{CODE}</pre>").text == f"Like so:\n{CODE}"


def test_selectors_overrule_the_choice():
    markup = "<main><p>a</main><aside><p>b<p class=edit>c</aside><footer>d</footer>"
    assert read(markup, content="aside, footer", drop=".edit").text == "b\nd"
    assert read(markup, content="#missing").text == "a"
    with pytest.raises(webcrawl.Error, match="CSS selector"):
        read(markup, drop="p[")


def test_the_model_finds_an_article_among_unmarked_furniture():
    sentence = "The wardens counted {} curlews on the mudflats, which is more than last year. "
    story = [sentence.format(n) * 4 for n in range(6)]
    teasers = "".join(f'<li class="item">{links(f"/{prose(n, 1)}")}' for n in range(30))
    page = read(
        f'<title>Curlews return - Gazette</title><div class="top"><ul>{teasers}</ul></div>'
        f'<div class="story"><h1>Curlews return</h1>{"".join(f"<p>{p}" for p in story)}</div>'
        '<div class="share-tools"><p>Share this article with your friends</div>'
        '<div class="newsletter"><p>Sign up for our newsletter to get the latest news.</div>'
    )
    assert page.markdown == "\n\n".join(["# Curlews return", *map(str.strip, story)])


def test_a_doctype_with_only_a_system_id_is_read():
    assert read('<!DOCTYPE html SYSTEM "about:legacy-compat"><p>Text').text == "Text"


PIECES = """<table> <tr> <td> <th> </table> <ul> <li> </ul> <pre> </pre> <b> </b> <br> <math> <h1>
    <sup> <a|href=#fn1> </a> <p|id=fn1> 1 word <img|src=a> <div|role=tablist> <i|role=tab> <svg>
    <p|role=tabpanel> <div|hidden|id="S:0"> <template|id="B:0"> </template> </div> <td|class=a-code>
    <td|class=blob-code> <time> <frameset> <div|class=toc> <main> <span|class=lineno>""".split()


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_markup_is_read(markup):
    page = read(markup.replace("|", " "))
    assert ("word" in page.text) == ("word" in page.markdown) or page.headline


def linked(**thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>Founded on 3 May 1999.", {}),
        ("<title>Tides | Harbour News</title>", {"headline": "Tides"}),
        (
            '<title>Harbour - Tides of May</title><meta property="og:site_name" content="Harbour">'
            "<h1>Harbour</h1>",
            {"headline": "Tides of May"},
        ),
        (
            linked(
                **{
                    "@graph": [
                        {"@type": "Person", "@id": "#a", "name": "Harbour Office"},
                        {
                            "@type": "NewsArticle",
                            "headline": "Tides &amp; winds",
                            "author": [{"@id": "#a"}],
                            "datePublished": "2024-03-01T23:30:00-05:00",
                            "dateModified": "2024-03-04",
                        },
                    ]
                }
            ),
            {
                "headline": "Tides & winds",
                "author": "Harbour Office",
                "published": "2024-03-01",
                "modified": "2024-03-04",
            },
        ),
        (
            '<script type="application/ld+json">{broken</script><meta name="description" '
            'content=" A  table "><meta property="article:author" content="https://x.test/a">'
            '<meta property="article:published_time" content="0001-01-01T00:00:00Z">',
            {"description": "A table"},
        ),
        (
            "<h1>Gezeiten</h1><p>Von Hafenamt am 3. März 2021<p>Aktualisiert: 04.03.2021",
            {
                "headline": "Gezeiten",
                "author": "Hafenamt",
                "published": "2021-03-03",
                "modified": "2021-03-04",
            },
        ),
    ],
)
def test_metadata(markup, expected):
    page, names = read(markup), ("headline", "description", "author", "published", "modified")
    assert {name: getattr(page, name) for name in names} == dict.fromkeys(names) | expected


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (0.825, "0.0%", "82.5%"),
        (0.825, "0%", "83%"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (0.825, "General", "0.825"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(value, form, shown):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.cell(1, 1, value).number_format = form
    book.save(file)
    assert webcrawl.read(file.getvalue()).text.split("\n")[-1] == shown


def test_chunks_end_at_headings_and_keep_code_and_tables_whole():
    code, table = "```sh\n# no heading\n\nls\n```", "| a | b |\n| --- | --- |\n| 1 | 2 |"
    markdown = (
        f"# Top\n\n## [One](http://a.test/)\n\n{'Word. ' * 5}End.\n\n{code}\n\n## Two\n\n{table}"
    )
    assert list(chunks_of(markdown, 64)) == [
        (("Top", "One"), f"## [One](http://a.test/)\n\n{'Word. ' * 5}End."),
        (("Top", "One"), code),
        (("Top", "Two"), f"## Two\n\n{table}"),
    ]


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [("```py\n", "    x = {}", "\n```"), ("| n |\n| --- |\n", "| {} |", ""), ("", "語{}。", "")],
)
def test_a_block_that_is_too_large_is_split_and_loses_nothing(before, line, after):
    lines = [line.format(n) for n in range(100)]
    texts = [chunk.text for chunk in chunks_of(before + "\n".join(lines) + after, 80)]
    assert max(map(len, texts)) <= 80
    assert all(text.startswith(before) and text.endswith(after) for text in texts)
    inner = (text.removeprefix(before).removesuffix(after) for text in texts)
    assert "\n".join(inner).split("\n") == lines
