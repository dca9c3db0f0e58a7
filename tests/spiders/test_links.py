"""Links are found, and resolved, as a browser finds and resolves them."""

from tests.support.site import Reply, article, links


def crawled(serve, crawl, pages):
    """What is asked for beyond `pages`, on a site where every other target exists."""
    site = serve({"/": links(*pages), **pages}, lambda hit: article(hit.target))
    site.pages |= {"/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404)}
    for target, page in pages.items():
        if isinstance(page, str):
            site.pages[target] = page.replace("HERE", site.url(""))
    done = crawl(site, LOG_LEVEL="INFO")
    return site, set(site.asked) - {"/", *pages}, done


def test_base_whitespace_backslashes_and_bad_links(serve, crawl):
    pages = {
        "/club/view/7/": '<!-- <base href="/old/"> --><base target=_top><base href="/club/">'
        '<base href="/second/"><a href="rules.html">r</a>',
        "/spaces": '<a href=" HERE/one.html">1</a><a href="\n  /two.html\t ">2</a>'
        '<a href="/thr\nee.html">3</a>',
        "/d/p.html": r'<a href="\help\start.html">h</a><a href="..\top.html">t</a>'
        '<a href="/tex/%5Calpha">a</a>',
        "/bad": '<a href="/before">b</a><a href="http://[your-site/">x</a>'
        '<a href="http://a.test:port/">y</a><a href="mailto:a@a.test">m</a><a href="/after">a</a>',
    }
    _, found, done = crawled(serve, crawl, pages)
    assert found == {
        *("/club/rules.html", "/one.html", "/two.html", "/three.html"),
        *("/help/start.html", "/top.html", "/tex/%5Calpha", "/before", "/after"),
    }
    assert "'webcrawl/malformed_links': 2" in done.err


def test_every_element_and_header_that_leads_to_a_page(serve, crawl):
    pages = {
        "/set": '<frameset cols="20%,*"><frame src="menu.html"><frame src="main.html"></frameset>',
        "/inline": '<iframe src="news.html"></iframe><map><area href="/region"></map>',
        "/d/p.html": """<meta content="0;URL='new.html'" http-equiv="Refresh">""",
        "/q": '<noscript><meta http-equiv="refresh" content="0;url=/need-js"></noscript>'
        '<p>Real text</p><a href="/more">m</a>',
        "/head": '<link rel="NEXT" href="/2"><link rel=alternate hreflang=de href=/de>'
        '<link rel="alternate stylesheet" href="/dark.css"><img src="/a.png">',
        "/headers": Reply("text", headers={"Refresh": "5; /later", "Link": "</3>; rel=next"}),
        "/sloppy": "<table><A HREF=/upper>u<tr><a href='/unclosed'><b><p><a href=/x?a=1&copy=2>"
        '<script>"<a href=/in-script>"</script><textarea><a href=/in-textarea></textarea>',
        "/x.xhtml": Reply('<script src="a.js"/><a href="/xml">x</a>', type="application/xhtml+xml"),
        "/unlabelled": Reply('<html><a href="/sniffed">s</a>', type=None),
    }
    site, found, _ = crawled(serve, crawl, pages)
    assert found == {
        *("/menu.html", "/main.html", "/news.html", "/region", "/d/new.html", "/need-js", "/more"),
        *("/2", "/de", "/later", "/3", "/upper", "/unclosed", "/x?a=1&copy=2", "/xml", "/sniffed"),
    }
    assert crawl.rows(site)["/q"]["text"].startswith("Real text")


def test_a_link_is_fetched_as_it_was_written(serve, crawl):
    targets = {"/index.php?/topic/7-x/&b=2&a=1", "/go?print", "/band/A%252FB", "/a|b?c=[d]"}
    legacy = Reply('<a href="/café?q=café">c</a>'.encode("cp1252"), type="text/html;charset=latin1")
    _, found, _ = crawled(serve, crawl, {"/p": links(*targets), "/legacy": legacy})
    assert found == {*targets, "/caf%C3%A9?q=caf%E9"}


def test_canonical_chooses_among_copies_and_never_loses_the_only_one(serve, any_crawl):
    def naming(canonical, seed):
        return f'<link rel="canonical" href="{canonical}">{article(seed)}'

    pages = {
        "/print/a": naming("/a", "a"),
        "/wrong": naming("/", "wrong"),
        "/dangling": naming("/gone", "dangling"),
        "/ping": naming("/pong", "rally"),
        "/pong": naming("/ping", "rally"),
    }
    site = serve({"/": links(*pages), "/a": naming("/a", "a"), **pages})
    any_crawl(site)
    rows = any_crawl.rows(site)
    stored = {target for target, row in rows.items() if row["outcome"] == "stored"}
    assert stored - {"/ping", "/pong"} == {"/", "/a", "/wrong", "/dangling"}
    assert len(stored & {"/ping", "/pong"}) == 1
    assert rows["/print/a"]["duplicate_of"] == site.url("/a")
