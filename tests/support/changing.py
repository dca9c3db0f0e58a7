"""Pages that are edited between runs, and reading what a refresh made of them."""

import json
import zlib

from tests.support.site import Reply, plain

AT_ONCE = {"WEBCRAWL_MIN_INTERVAL": 0.01}


def tagged(body, **headers):
    """A page that answers conditional requests."""
    etag = f'"{zlib.crc32(body.encode())}"'

    def answer(hit):
        if hit.headers.get("if-none-match") == etag:
            return Reply(status=304, type=None, headers=headers)
        return Reply(body, headers={"ETag": etag, **headers})

    return answer


def sitemap(site, dates):
    urls = (f"<url><loc>{site.url(t)}</loc><lastmod>{d}</lastmod></url>" for t, d in dates.items())
    return plain(f"<urlset>{''.join(urls)}</urlset>")


def rerun(crawl, site, **options):
    """What the site was asked for in one more start."""
    site.log.clear()
    crawl(**options)
    return sorted(site.asked)


def report(crawl, name, *options):
    return json.loads(crawl.webcrawl("report", name, "--format", "json", *options).out)


def changes(crawl, site, *options):
    rows = report(crawl, "changes", *options)
    return {row["url"].removeprefix(site.url("")): row["change"] for row in rows}


def exported(crawl, site, *options):
    rows = map(json.loads, crawl.webcrawl("export", *options).out.splitlines())
    return {row["url"].removeprefix(site.url("")): row for row in rows}


def last_time(crawl):
    return crawl.query("SELECT max(fetched_at) FROM visits")[0][0]
