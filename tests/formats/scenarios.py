"""This module serves the sites that the stored jobs come from, and unpacks those jobs.

A job holds its URLs and the digests of its pages, so a site that a released job was made from must
keep its address, its port and its pages. For another site, add another scenario.

Each `FORMAT/KIND-STORE.tar.xz` holds these:

    job/            the job directory
    redis.json      the crawl's keys in Redis as plain commands, or none on the embedded store
    expected.json   `rows` from `export --all`, `items` from `export --items`, the whole of
                    `status`, and the `facts`, which are those of its lines that must stay true

From format 2 on, `FORMAT/storage.tar.xz` holds `storage/`, to which two workers had published when
max_pages stopped them, and expected.json, which is the rows from `export --all` of its merge.
"""

import errno
import hashlib
import json
import shutil
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import redis

from tests.support.changing import tagged
from tests.support.crawling import ROOT
from tests.support.site import Reply, Site, article, links, plain, prose, redirect

HERE = Path(__file__).parent
STORES = ("embedded", "redis")
# A scenario's place here decides its ports, so a new one goes last.
KINDS = {
    "finished": "It is complete, with a sitemap, assets, checked links and a search index.",
    "paused": "It is like `finished`, but Ctrl-C stopped it while the server held a request.",
    "killed": "It got kill -9 while each of two hosts held a request.",
    "refreshed": "Run 2 found changed, gone and new pages, and Ctrl-C stopped run 3 part way.",
    "topic": "It has a topic, an example and a classifier, and max_pages stopped it.",
    "pagerank": "It has order=pagerank, and max_pages stopped it after a rescoring.",
    "controls": "It has a pause, a blocked host and pattern, a delay, and a seed that waits.",
    "spider": "It is the example project's `books`, which max_pages stopped with a POST queued.",
}
FORMATS = sorted(int(path.name) for path in HERE.iterdir() if path.name.isdigit())

# The other scenarios crawl only the first of their three sites.
SITES_CRAWLED = {"killed": 2, "controls": 3}
# A stored job has these in the place of the machine, the directory and the Redis that made it.
NEUTRAL_MACHINE, NEUTRAL_JOB, NEUTRAL_REDIS = "old-machine", "/jobs/w1", "redis://127.0.0.1:18799"

TOPIC = "growing orchids"
BLOCKED_PATTERN = "/(9|10)$"
DELAY = 0.05
BOOKS = range(1, 9)

_ADDRESSES = ("127.0.19.2", "127.0.19.3", "127.0.19.4")
_FIRST_PORT = 18740


def tree(name, *first_links):
    """Return a site with one way to each page, whose deepest pages duplicate its first ones."""
    pages = {}
    for n in range(15):
        children = [f"/{child}" for child in range(3 * n + 1, min(3 * n + 4, 15))]
        children += ["/copy", "/near", "/moved", "/dead", "/closed/late"] if n == 14 else []
        children = [*first_links, *children, "/closed/early"] if n == 0 else children
        pages[f"/{n or ''}"] = f"<main>{prose(f'{name}{n}', 120)}</main>{links(*children)}"
    return pages | {
        "/robots.txt": plain("User-agent: *\nDisallow: /closed/"),
        "/copy": f"<main>{prose(f'{name}0', 120)}</main>",
        "/near": f"<main>{prose(f'{name}1', 120)} again</main>",
        "/moved": redirect("/target", 301),
        "/target": article(f"{name} target"),
    }


def version_of_site(number):
    """Return the `refreshed` site as the run of that number saw it."""
    pages = tree("main")
    if number >= 2:
        pages["/5"] = article("second edition", "/new")
        pages["/new"] = article("new")
        pages["/6"] = None
    if number >= 3:
        pages |= {f"/{n}": article(f"third edition {n}") for n in range(7, 13)}
    return {
        target: tagged(page) if isinstance(page, str) else page for target, page in pages.items()
    }


def _audited(main, outside, _):
    main.pages = tree("main", "/lighthouse")
    for n in (2, 13):
        main.pages[f"/{n}"] += f'<img src="/{n}.png">' + links(outside.url(f"/from/{n}"))
        main.pages[f"/{n}.png"] = Reply(f"picture {n}", type="image/png")
    outside.pages = {"/from/2": "It is here."}
    listed = f"<urlset><url><loc>{main.url('/orphan')}</loc></url></urlset>"
    main.pages |= {"/sitemap.xml": plain(listed), "/orphan": article("orphan")}
    main.pages |= {"/lighthouse": article("lighthouse"), "/target": article("harbour")}


def _trees(*sites):
    for site, name in zip(sites, ("main", "second", "third"), strict=True):
        site.pages = tree(name)


def _refreshed(main, *_):
    main.pages = version_of_site(3)


def _chained(main, *_):
    """Give the site a chain, which `topic` and `pagerank` follow before the shallower pages."""
    main.pages = tree("main", "/orchids/0")
    about = "<title>Growing orchids</title><p>Orchids are growing here. Water the orchids.</p>"
    for n in range(14):
        onward = links(f"/orchids/{n + 1}") if n < 13 else ""
        main.pages[f"/orchids/{n}"] = f"{about}<p>{prose(f'chain{n}', 60)}</p>{onward}"


def _chained_with_an_example(main, *others):
    _chained(main, *others)
    main.pages["/example"] = "<title>Care</title><p>Orchids want bark, shade and little water.</p>"


def _bookshop(main, *_):
    def stock(hit):
        count = int(json.loads(hit.body)["title"].split()[1])
        return Reply(json.dumps({"stock": count}), type="application/json")

    main.pages = {f"/book/{n}": f"<h1>Book {n}</h1>" for n in BOOKS} | {"/api/stock": stock}
    for shelf, numbers in enumerate([(1, 2, 3, 4, 5, 0), (6, 7, 8)]):  # There is no book 0.
        books = "".join(f"<a class=book href=/book/{n}>book</a>" for n in numbers)
        main.pages[f"/{shelf or ''}"] = books + "<a class=next href=/1>next</a>"


_SITES = {
    "finished": _audited,
    "paused": _audited,
    "killed": _trees,
    "refreshed": _refreshed,
    "topic": _chained_with_an_example,
    "pagerank": _chained,
    "controls": _trees,
    "spider": _bookshop,
}


@contextmanager
def site_at(address, port, pages=None):
    """Serve a site at a fixed place, after waiting for any other test that has that place."""
    give_up = time.monotonic() + 600
    while True:
        try:
            site = Site(pages, address=address, port=port)
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > give_up:
                raise
            time.sleep(0.1)
    try:
        yield site
    finally:
        site.stop()


@contextmanager
def serving(kind, store):
    """Serve a scenario's three sites as a resume finds them. Most jobs know only the first."""
    port = _FIRST_PORT + len(STORES) * list(KINDS).index(kind) + STORES.index(store)
    with ExitStack() as stack:
        sites = [stack.enter_context(site_at(address, port)) for address in _ADDRESSES]
        _SITES[kind](*sites)
        yield sites


def published_site():
    return site_at("127.0.19.1", 18733, tree("main"))


def unpack(kind, store, crawl, redis_url=None, *, version=1, copied=False):
    """Put a stored job at `crawl.path` and its keys in Redis, and return its expected.json.

    No webcrawl code touches the job. Its job.json is made to name `redis_url`, and to take the new
    directory for the one that it was made in, unless it is to pass for `copied` there.
    """
    return unpack_archive(archive(kind, store, version), crawl, redis_url, copied=copied)


def archive(kind, store, version):
    return HERE / str(version) / f"{kind}-{store}.tar.xz"


def checksum_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def unpack_archive(path, crawl, redis_url, *, copied=False):
    shutil.unpack_archive(path, crawl.directory, filter="data")
    manifest = json.loads((crawl.path / "job.json").read_text())
    manifest["inode"] = 0 if copied else crawl.path.stat().st_ino
    if commands := json.loads((crawl.directory / "redis.json").read_text()):
        replay(commands, redis_url)
        for settings in (manifest["settings"], manifest["in_force"]):
            if "REDIS_URL" in settings:
                settings["REDIS_URL"] = redis_url
    (crawl.path / "job.json").write_text(json.dumps(manifest, indent=2) + "\n")
    return json.loads((crawl.directory / "expected.json").read_text())


_ANY_BYTES = {"encoding_errors": "surrogateescape"}  # The duplicate index is no text.


def dump(url):
    """Return every key as plain commands, which any version of Redis can replay."""
    client, commands = redis.from_url(url, decode_responses=True, **_ANY_BYTES), []
    for key in sorted(client.keys()):
        match client.type(key):
            case "string":
                commands.append(["SET", key, client.get(key)])
            case "hash":
                commands += [["HSET", key, *pair] for pair in client.hgetall(key).items()]
            case "list":
                commands.append(["RPUSH", key, *client.lrange(key, 0, -1)])
            case "set":
                commands.append(["SADD", key, *sorted(client.smembers(key))])
            case "zset":
                pairs = client.zrange(key, 0, -1, withscores=True)
                commands += [["ZADD", key, repr(score), member] for member, score in pairs]
            case other:
                raise AssertionError(f"{key} is a {other}, which cannot be dumped.")
        if (expiry := client.pexpiretime(key)) > 0:
            commands.append(["PEXPIREAT", key, expiry])
    return commands


def replay(commands, redis_url):
    with redis.from_url(redis_url, **_ANY_BYTES) as client:
        keys = {command[1] for command in commands}
        assert not client.exists(*keys), "This Redis has the crawl already. Use `own_redis`."
        pipeline = client.pipeline(transaction=False)
        for name, *words in commands:
            pipeline.execute_command(name, *map(client.get_encoder().encode, words))
        pipeline.execute()


def start_books(crawl, shop, max_pages, **settings):
    """Start or resume the example project's `books` spider."""
    shutil.copytree(ROOT / "examples" / "bookshop", crawl.directory, dirs_exist_ok=True)
    return crawl.start(
        spider="books",
        shop=shop.url(),
        env={"SCRAPY_SETTINGS_MODULE": "bookshop.settings"},
        DOWNLOAD_DELAY=0,
        WEBCRAWL_OPTIONS={"max_pages": max_pages},
        **settings,
    )


def resume(kind, crawl, sites):
    """Start a scenario's job again without its budgets, and return the process."""
    if kind == "spider":
        return start_books(crawl, sites[0], "none")
    budget = {"topic": "max_pages", "pagerank": "max_pages", "controls": "max_pages_per_host"}
    return crawl.start(**{budget[kind]: "none"} if kind in budget else {})


def export(crawl, option="--all", *more):
    lines = crawl.webcrawl("export", option, *more).out.splitlines()
    return [json.loads(line) for line in lines]


def lines_of(text):
    """Return the lines of a command's output, without the spaces that line up its columns."""
    return [" ".join(line.split()) for line in text.splitlines()]
