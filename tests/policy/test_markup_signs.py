"""What one page's markup shows: spam, and forms."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.policy.test_topics import HEAD, URL
from tests.support.site import prose
from webcrawl.documents.contexts import link_contexts
from webcrawl.documents.forms import forms_in
from webcrawl.documents.read import reparse
from webcrawl.policy.spam.page import inspect

TEXT = prose(1, 40)
AWAY = "".join(f'<a href="http://site{n}.test/">site {n}</a> ' for n in range(3))
SHEET = "<link rel=stylesheet href=a.css>"
SALES = " ".join(f"We think that our custom humidors are {prose(n, 3)}." for n in range(16))


def parsed(markup):
    return reparse(URL, HEAD, markup.encode())


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        (f"<p>{SALES}", "keyword_stuffing"),
        ("<title>Loans, fast loans, cheap loans, loans now</title>", "keyword_stuffing"),
        (f"<meta name=keywords content='{'pills, ' * 9}'>", "keyword_stuffing"),
        (f"<pre>{'print value ' * 50}</pre>", None),
        (f"<table>{'<tr><td>yes<td>supported' * 50}</table>", None),
        (f"<div style='display: none'>{TEXT}</div>", "hidden_text"),
        (f"<style>.x {{ font-size: 0 }}</style><p class=x>{TEXT}", "hidden_text"),
        (f"<body bgcolor=white><font color='#FFF'>{TEXT}</font>", "hidden_text"),
        (f"<script src=a.js></script><div style='display:none'>{AWAY}</div>", "hidden_text"),
        (f"<script src=a.js></script><div style='display:none'>{TEXT}</div>", None),
        (f"<div style='background: navy'><p style='color: white'>{TEXT}</div>", None),
        (f"<link rel=stylesheet href=a.css><p style='color: white'>{TEXT}", None),
        (f"<style>@media print {{ p {{ display: none }} }}</style><p>{TEXT}", None),
        (f"<p class=sr-only style='left: -9999px'>{TEXT}", None),
        (f"<ul class=dropdown-menu style='display: none'>{AWAY}</ul>", None),
        (f"<script>location.href = '/shop'</script><p>{TEXT}", "doorway"),
        (f"<meta http-equiv=refresh content='0; url=/shop'><p>{TEXT}", "doorway"),
        (f"<meta http-equiv=refresh content='0; url=/new'><p>This has moved. {TEXT}", None),
        (f"<ol id=comments><li>Great post {AWAY * 2}</ol>", "comment_spam"),
        (f"<div class=comment>See {AWAY}</div>", None),
        (f"<p style='color: #fefefe; background: #fff'>{TEXT}", "hidden_text"),
        (f"<div hidden>{AWAY}</div>", "hidden_text"),
        ("<ul class=menu style='left: -999em'><a href=//x.test>casino</a></ul>", "hidden_text"),
        (f"<style>p {{display: none}} @media (x) {{p {{display: block}}}}</style><p>{TEXT}", None),
        (f"<p style='opacity: 0'>{TEXT}", None),
        (f"<style>x{' div' * 12} {{display: none}}</style>{'<div>' * 60}", None),
        (f"<p>{prose(2, 300)}<p>{'Cheap cover is the best of all. ' * 8}", "keyword_stuffing"),
        (f"<div class=comment>{TEXT} {AWAY}</div>", None),
        (f"{SHEET}<div style='display: none'>{TEXT}</div>", None),
        (f"{SHEET}<div style='display: none'>{AWAY}</div>", "hidden_text"),
        (f"{SHEET}<p style='display: none'>Cheap pills and casino bonuses", "hidden_text"),
        (f"{SHEET}<p style='color: #fff; background: #fff'>{TEXT}", "hidden_text"),
        (f"{SHEET}<p style='left: -9999px'>{TEXT}", None),
        (f"<p style='color: unset; background: unset'>{TEXT}", None),
        ("<p hidden><a href=//facebook.com/s>Share</a> <a href=//x.com/s>Post</a>", None),
        (f"<noscript><meta http-equiv=refresh content='0; url=/plain'></noscript><p>{TEXT}", None),
        (f"<pre><span class=comment>{AWAY}</span></pre>", None),
    ],
)
def test_spam(markup, kind):
    assert [sign.kind for sign in inspect(URL, *parsed(markup)).signs] == [kind] * bool(kind)


@pytest.mark.parametrize(
    ("markup", "purpose"),
    [
        ("<form><input name=q></form>", "search"),
        ("<form method=post><input name=author><input type=submit value=Suchen></form>", "search"),
        (
            "<form method=post><select name=make></select><select name=year></select></form>",
            "search",
        ),
        ("<form method=post><input name=email><button>Find people</button></form>", "search"),
        ("<table><form action=/search method=post><tr><td><input name=x></form></table>", "search"),
        ("<form><input name=user><input type=password><button>Log in</button></form>", "login"),
        ("<form method=post action=/signin><input name=user><button>Next</button></form>", "login"),
        ("<form action=/recover><input name=email><button>Find me</button></form>", "login"),
        ("<form method=post><input name=to><input type=date></form>", "search"),
        ("<form><input type=password><input type=password></form>", "sign_up"),
        ("<form><input type=password><button>Create an account</button></form>", "sign_up"),
        ("<form><input type=email><button>Subscribe</button></form>", "sign_up"),
        ("<form method=post><input name=name><textarea></textarea></form>", "other"),
        ("<form><select name=language></select></form>", "other"),
        (
            "<form method=post><select name=size></select><button>Add to cart</button></form>",
            "other",
        ),
    ],
)
def test_forms(markup, purpose):
    assert [form.purpose for form in forms_in(URL, *parsed(markup))] == [purpose]


PIECES = [
    *"<form <input <a <div <style> </style> <script> <svg> <p <frameset> <meta >".split(),
    *"{ } @media :; .x #".split(),
    *(
        " href=//a.test",
        " href",
        " style='left:-1e9px;color",
        " style",
        " class=comment",
        " name",
        " rel",
    ),
    *(
        " http-equiv=refresh content=0;",
        " color",
        " alt",
        "\ufdd0",
        "\ufdd01\ufdd0",
        "\ufdd1",
        "word ",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_markup_is_read(markup):
    assert inspect(URL, *parsed(markup)).words >= 0
    assert all(form.action for form in forms_in(URL, *parsed(markup)))
    assert set(link_contexts(*parsed(markup))) <= {URL} or "a.test" in markup
