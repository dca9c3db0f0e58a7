"""The reports for an audit."""

import pytest

from tests.support.changing import report, sitemap
from tests.support.servers import free_port
from tests.support.site import Reply, article, links, plain, prose, redirect
from webcrawl.policy.duplicates.passages import shared_passages


def short(rows, *names, site):
    """Return the named values of each row by its URL, with the site's own origin cut off."""

    def cut(value):
        return (
            list(map(cut, value))
            if isinstance(value, list)
            else str(value).replace(site.url(""), "")
        )

    return {cut(row["url"]): [cut(row[name]) for name in names] for row in rows}


def test_broken_links_inside_and_outside(serve, any_crawl):
    other = serve({"/ok": links("/never"), "/hop": redirect("/gone"), "/shy": Reply(status=403)})
    other.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /barred")
    outside = [other.url(target) for target in ("/ok", "/gone", "/hop", "/shy", "/barred")]
    outside.append(dead := f"http://127.0.0.1:{free_port()}/")
    places = ("/a#here", "/a#caf%C3%A9", "/a#top", "/to-a#nowhere", "#lost", "/a#!/route")
    site = serve(
        {
            "/": links("/404", "/500", "/loop", *places, *outside) + "<img src=/none.png>",
            "/a": '<p id="here"><a name="café"></a>' + links("/404", outside[0]),
            "/to-a": redirect("/a"),
            "/loop": redirect("/loop"),
            "/500": Reply(status=500),
        }
    )
    networks = f"{other.address},127.0.0.1"
    any_crawl(site, check_links="on", assets="on", WEBCRAWL_ALLOW_NETWORKS=networks, RETRY_TIMES=0)

    assert short(report(any_crawl, "broken"), "problem", "status", "linked_from", site=site) == {
        "/404": ["http_error", "404", ["/", "/a"]],
        "/500": ["http_error", "500", ["/"]],
        "/loop": ["redirect_loop", "None", ["/"]],
        "/none.png": ["http_error", "404", ["/"]],
        "/#lost": ["missing_fragment", "None", ["/"]],
        "/a#nowhere": ["missing_fragment", "None", ["/"]],
        other.url("/gone"): ["http_error", "404", ["/"]],
        other.url("/hop"): ["http_error", "404", ["/"]],
        dead: ["connect_error", "None", ["/"]],
    }
    assert sorted(other.asked) == ["/gone", "/hop", "/ok", "/shy"]
    assert any_crawl.fates(other)["/ok"] == "refused out_of_scope"
    (ignored := any_crawl.directory / "ignored").write_text("# known\n\n/\\d+$\n#\\w+$\n")
    some = ["report", "broken", "--fail", "--ignore-file", ignored, "--ignore", "loop|png|gone|hop"]
    done = any_crawl.webcrawl(*some, status=1)
    assert "1 broken link, and 8 ignored.\n2 outside links would not answer" in done.err
    any_crawl.webcrawl(*some, "--ignore", dead)
    assert "Sound" in any_crawl.webcrawl("verify").out


def test_an_incomplete_crawl_never_passes_and_a_mended_link_does(serve, crawl):
    other, ailing = serve(), serve({"/robots.txt": Reply(status=503)})
    home = links("/a", ailing.url("/")) + "<a rel=nofollow href=/shy></a>"
    site = serve({"/": home, "/a": links(other.url("/lost"))})
    crawl(site, max_pages=1)
    assert "is not finished" in crawl.webcrawl("report", "broken", "--fail", status=3).err

    crawl(max_pages="none")
    networks = f"{other.address},{ailing.address}"
    crawl(check_links="on", WEBCRAWL_ALLOW_NETWORKS=networks, WEBCRAWL_PATIENCE=10)
    done = crawl.webcrawl("report", "broken", "--fail", status=1)
    assert "/lost" in done.out
    assert "1 outside link would not answer a crawler.\nnofollow kept 1 URL" in done.err
    assert ": HTTP 404" in crawl.webcrawl("explain", other.url("/lost")).out
    site.pages["/a"] = "mended"
    crawl(refresh="all")

    assert crawl.webcrawl("report", "broken", "--fail").out == ""


def test_the_other_reports(serve, crawl):
    site = serve({"/robots.txt": plain("User-agent: *\nDisallow: /barred")})
    quoted = prose("quoted", 40)
    site.pages |= {"/": links("/1", "/a", "/b", "/c", "/x", "http://outside.test/")}
    site.pages |= {"/1": redirect("/2", 301), "/2": redirect("/end"), "/end": f"<p>{quoted} More."}
    site.pages |= {"/x": redirect("/y"), "/y": redirect("/x"), "/lone": links("/lone")}
    site.pages |= {"/a": article(1), "/b": article(1) + prose(3, 15), "/c": f"{prose(2)} {quoted}"}
    site.pages["/sitemap.xml"] = sitemap(site, dict.fromkeys(["/", "/a", "/end", "/lone"], ""))
    crawl(*map(site.url, ("/", "/1", "/dead", "/barred")), WEBCRAWL_READERS=1)

    assert short(report(crawl, "seeds"), "state", "moved_to", site=site) == {
        "/": ["ok", "None"],
        "/1": ["moved", "/end"],
        "/dead": ["dead", "None"],
        "/barred": ["blocked", "None"],
    }
    assert short(report(crawl, "redirects"), "loop", "chain", site=site) == {
        "/x": ["True", ["/y", "/x"]],
        "/y": ["True", ["/x", "/y"]],
        "/1": ["False", ["/2", "/end"]],
        "/2": ["False", ["/end"]],
    }
    assert short(report(crawl, "orphans"), "sitemap", site=site) == {"/lone": ["/sitemap.xml"]}
    [copy] = report(crawl, "duplicates")
    assert (copy["url"], copy["duplicate_of"]) == (site.url("/b"), site.url("/a"))
    assert (copy["cluster_size"], copy["similarity"]) == (2, pytest.approx(0.93, abs=0.05))
    [shared] = report(crawl, "duplicates", "--pair", site.url("/c"), site.url("/end"))
    assert (shared["passage"], shared["words"], shared["at_other"]) == (quoted, 40, 0)
    refused = short(report(crawl, "refused"), "reason", site=site)
    assert refused == {"http://outside.test/": ["out_of_scope"], "/barred": ["robots_txt"]}
    assert "robots.txt forbids it" in crawl.webcrawl("report", "refused").out
    ours, _ = report(crawl, "hosts")
    assert (ours["host"], ours["stored"], ours["requests"]) == (site.host, 5, len(site.log))


def test_shared_passages_are_whole_in_any_order_and_case():
    one, two, three = (prose(seed, 40) for seed in "abc")
    text, other = f"{one}, alpha {two} beta {three}", f"{three.upper()}! gamma {one} delta"
    assert [text[p.start : p.end] for p in shared_passages(text, other)] == [one, three]
