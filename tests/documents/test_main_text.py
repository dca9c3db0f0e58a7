import pytest

from tests.support.site import links, prose
from webcrawl.documents.html import read_html

STORY = prose("story", 60)
NOISE = prose("noise", 300)
MENU = links(*(f"/section-{n}" for n in range(40)))


def text_of(markup):
    return read_html(markup, "http://a.test/", "utf-8").text


@pytest.mark.parametrize(
    "template",
    [
        f"<div>{NOISE}</div><main>STORY<nav>{NOISE}</nav></main>",
        f'<p>{NOISE}</p><div role="main">STORY</div>',
        f"<header>{NOISE}</header><p>STORY</p><aside>{NOISE}</aside><footer>{NOISE}</footer>",
        f'<div id="header">{NOISE}</div><div>STORY</div><div class="x site-footer">{NOISE}</div>',
        f"<div><div>{MENU}</div><div>STORY</div></div>",
        f"<table><tr><td>{MENU}</td><td>STORY</td></tr></table>",
        '<div class="sidebar"><article>STORY</article></div>',
        f"<script>{NOISE}</script><style>a {{}}</style><p hidden>{NOISE}</p><p>STORY</p>",
        "<main></main><p>STORY</p>",
    ],
)
def test_the_template_is_left_out(template):
    assert text_of(template.replace("STORY", STORY)) == STORY


def test_blocks_are_lines_and_inline_markup_splits_no_word():
    markup = "<h1>A\n title</h1><p><b>W</b>ord<br>next</p><ul><li>x<li>y</ul><pre>1\n2</pre>z"
    assert text_of(markup) == "A title\nWord\nnext\nx\ny\n1\n2\nz"


def test_a_page_that_is_all_links_keeps_them():
    assert text_of(f"<h1>Index</h1><div>{MENU}</div>").endswith("/section-39")


def test_control_characters_are_not_text():
    document = read_html("<title>a\x1b[2Jb</title><p>c\x07\x9bd", "http://a.test/", "utf-8")
    assert (document.title, document.text) == ("a[2Jb", "cd")


@pytest.mark.parametrize(
    "markup", ["<div></p>" * 15_000, "</div>" * 9000 + "<div>" * 9000], ids=["among", "before"]
)
def test_stray_end_tags_do_not_hide_deep_nesting(markup):
    assert read_html(markup, "http://a.test/", "utf-8").flaw == "nested_too_deep"
