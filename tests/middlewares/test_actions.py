"""A crawl does not ask for a link that acts."""

import shlex

from tests.support.site import article

PAGE = """<title>Post</title>
<a href="/posts/5/delete">Delete</a> <a href="/account/logout">Log out</a>
<a href="/index.php?title=A&action=rollback&token=3f9a8c7d6e">rollback</a>
<a href="/docs/sql/delete">DELETE</a> <a href="/blog/how-to-log-out">How to log out</a>"""
ACTS = ["/posts/5/delete", "/account/logout", "/index.php?title=A&action=rollback&token=3f9a8c7d6e"]


def test_links_that_act_are_refused_on_an_own_host_and_articles_about_them_are_not(crawl, serve):
    site = serve({"/": PAGE}, lambda hit: article(hit.target) if "." not in hit.target else None)

    crawl(site, own=site.host)

    assert sorted(site.asked) == ["/", "/blog/how-to-log-out", "/docs/sql/delete"]
    assert {crawl.fates(site)[target] for target in ACTS} == {"refused action"}


def test_explain_names_the_evidence_and_its_remedy_fetches_that_url_alone(crawl, serve):
    site = serve({"/": PAGE, "/posts/5/delete": article("not an action after all")})
    crawl(site)

    said = crawl.webcrawl("explain", site.url("/posts/5/delete")).out
    [remedy] = [line for line in said.splitlines() if "to overrule" in line]
    crawl.command(*shlex.split(remedy.partition("to overrule")[2])).wait()

    assert "its path says delete" in said
    assert [target for target in site.asked if target in ACTS] == ["/posts/5/delete"]
