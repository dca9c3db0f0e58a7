"""Which URLs look like views, and of what."""

import pytest

from webcrawl.policy.traps.shapes import Address
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.templates import template_of
from webcrawl.policy.views.view import Certainty
from webcrawl.urls.canonical import canonical_key

SITE, HASH = "http://a.test", "3f786850e387550fdab836ed7e6dc881de23001b"


def views(target):
    return views_in(canonical_key(SITE + target.replace("HASH", HASH)))


@pytest.mark.parametrize(
    "target",
    [
        "/wp-json/wp/v2/posts/5",
        "/hello/?replytocom=7",
        "/index.php?title=Special:UserLogin&returnto=Tea",
        "/wiki/Spezial:Linkliste/Tee",
        "/index.php?title=Tea&diff=41&oldid=40",
        "/repo/tree/README?id=HASH",
        "/me/repo/src/commit/HASH/README",
        "/gitweb.cgi?p=repo;a=commitdiff;h=HASH",
        "/changeset/12",
    ],
)
def test_some_views_need_no_subject(target):
    assert views(target)[0].subjects == ()


@pytest.mark.parametrize(
    ("target", "subject"),
    [
        ("/doku.php?id=tea&do=revisions", "/doku.php?id=tea"),
        ("/ticket/5?format=csv", "/ticket/5"),
        ("/repo/log/docs/a.md", "/repo/tree/docs/a.md"),
        ("/me/repo/blame/branch/main/a.md", "/me/repo/src/branch/main/a.md"),
        ("/me/repo/src/tag/v1/a.md", "/me/repo/src/branch/main/a.md"),
        ("/repo/tree/a.md?h=draft", "/repo/tree/a.md"),
        ("/shop/teas?sort=price&page=2", "/shop/teas?page=2"),
        ("/posts/tea/print/", "/posts/tea/"),
    ],
)
def test_other_views_count_only_if_their_subject_is_known(target, subject):
    assert SITE + subject in views(target)[0].subjects


@pytest.mark.parametrize(
    "target",
    [
        "/about",
        "/wiki/Help:Contents",
        "/wiki/Special:AllPages",
        "/docs/oembed",
        "/article/HASH",
        "/repo/plain/manual.pdf",
        "/gitweb.cgi?p=repo;a=blob;f=README;h=HASH;hb=HEAD",
        "/me/repo/src/branch/main/a.md",
        "/index.php?action=view&id=5",
        "/issues?id=5",
        "/product?id=5&color=red",
        "/list?page=2",
        "/report?format=pdf",
    ],
)
def test_an_ordinary_url_is_no_view(target):
    assert views(target) == ()


@pytest.mark.parametrize("target", ["/history", "/man/diff", "/api/log/open", "/file/HASH"])
def test_some_words_count_only_in_a_code_browser(target):
    assert {view.is_of_code for view in views(target) if view.certainty is Certainty.SURE} == {True}


@pytest.mark.parametrize(
    ("target", "parent", "template"),
    [
        ("/w/index.php?title=Green+tea&x=talk", "/wiki/Green_tea", "/w/index.php?title={}&x=talk"),
        ("/show.php?n=tea&v=12", "/page.php?n=tea", "/show.php?n={}&v=#"),
        ("/r/notes/docs/a/b.md", "/r/src/docs/a/b.md", "/r/notes/{}.md"),
        ("/user/17", "/wiki/Tea", "/user/#"),
        ("/wiki/Coffee", "/wiki/Tea", None),
    ],
)
def test_a_template_leaves_out_what_a_url_has_from_its_parent(target, parent, template):
    found = template_of(Address.of(SITE + target), Address.of(SITE + parent))

    assert (found and found.text) == (template and SITE + template)
