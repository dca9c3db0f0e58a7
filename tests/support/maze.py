"""A site in which each page has one way in, so that a lost page or link takes others with it."""

from collections import defaultdict

from tests.support.site import Reply, Site, links, plain, prose, redirect


def maze(size, *, salt="", after=0.0):
    """A tree of pages, among them exact copies, near duplicates, redirects and dead links."""
    pages = {"/robots.txt": plain("User-agent: *\nDisallow: /closed/")}
    for n in range(size):
        children = [
            f"/{c}" if c % 7 else f"/to/{c}" for c in range(3 * n + 1, min(3 * n + 4, size))
        ]
        children += [f"/closed/{n}", f"/dead/{n}"] if n % 11 == 0 else []
        text = prose(f"{salt}{n - 1 if n % 5 == 4 else n}") + (" again" if n % 10 == 9 else "")
        pages[f"/{n or ''}"] = Reply(f"<main>{text}</main>{links(*children)}", after=after)
        if n and n % 7 == 0:
            pages[f"/to/{n}"] = redirect(f"/{n}", 301)
    return pages


def outcome(rows, sites=None):
    """Each URL's fate, and the clusters. Which page of a cluster is its original may vary."""
    if sites:
        rows = {
            url: row for url, row in rows.items() if url.startswith(tuple(map(Site.url, sites)))
        }
    fates, clusters = {}, defaultdict(set)
    for row in rows.values():
        kept = row["outcome"] in ("stored", "duplicate")
        fates[row["url"]] = "kept" if kept else (row["outcome"], row["reason"])
        if kept:
            clusters[row["duplicate_of"] or row["url"]].add(row["url"])
    assert all(rows[original]["outcome"] == "stored" for original in clusters)
    return fates, {frozenset(cluster) for cluster in clusters.values()}
