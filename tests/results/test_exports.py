"""Each export format is read back by somebody else's reader."""

import csv
import gzip
import hashlib
import io
import json
import shutil
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import networkx
import pyarrow.parquet
import pytest

from tests.support.crawling import Crawl
from tests.support.documents import SENTENCE, word
from tests.support.readers import Wayback, reader
from tests.support.servers import installed
from tests.support.site import Reply, Site, article, links, redirect
from webcrawl.results.exports.cdxj import surt
from webcrawl.results.exports.paths import Folder
from webcrawl.results.exports.selection import Filters, Selection
from webcrawl.results.exports.sitemap import write_sitemap

pytestmark = pytest.mark.xdist_group("exports")

CSS = "p { background: url(dot.png) }"
GERMAN = "Das Wasser stand heute früh hoch im Hafen, und alle Boote blieben zu Hause."
ODD = ["/a", "/a/", "/a/b", "/A.html", "/a.html", "/..%2f..%2fout", "/q?b=1&a=<2>", "/" + "ü" * 150]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    pages = {target: f'<html lang="en">{article(target, "/moved")}' for target in ODD}
    pages |= {"/de": f"<title>=cmd|' /C calc'!A0</title><p>@{GERMAN}\x1b[2J\u202e</p>"}
    pages |= {"/report": Reply(word("/a"), type="text/html"), "/copy": pages["/a"]}
    home = "<html lang=en><title>Home</title><link rel=stylesheet href=s.css><h1>Top</h1>" + links(
        *pages
    )
    site = Site(
        {"/": home, **pages, "/moved": redirect("/"), "/s.css": Reply(CSS, type="text/css")}
    )
    site.pages["/dot.png"] = Reply(b"\x89PNG dot", type="image/png")
    site.otherwise = lambda hit: article(hit.target) if "%" in hit.target else None
    (crawl := Crawl(tmp_path_factory.mktemp("exports")))(site, assets="on", WEBCRAWL_READERS=1)
    site.stop()
    rows = list(map(json.loads, crawl.webcrawl("export").out.splitlines()))
    assert len(rows) == len(ODD) + 3
    return SimpleNamespace(site=site, rows=rows, crawl=crawl, run=crawl.webcrawl)


def test_tables(job, tmp_path):
    job.run("export", "-o", tmp_path / "pages.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "pages.parquet").to_pylist() == job.rows

    text = job.run("export", "--format", "csv").out
    rows = {row["url"]: row for row in csv.DictReader(io.StringIO(text))}
    assert list(rows) == [row["url"] for row in job.rows]
    assert [rows[job.site.url("/de")][name][:2] for name in ("title", "text")] == ["'=", "'@"]
    assert not {"\x1b", "\u202e"} & {*text}


def test_filters(job):
    def targets(*filters):
        rows = map(json.loads, job.run("export", *filters).out.splitlines())
        return [row["url"].removeprefix(job.site.url("")) for row in rows]

    assert targets("--language", "fr,de", "--host", job.site.host) == ["/de"]
    assert targets("--type", "docx", "--type", "pdf", "--min-length", len(SENTENCE)) == ["/report"]
    assert targets("--match", "/(a/b|de)$", "--max-length", 500) == ["/de"]
    assert targets("--host", "example.org") == []
    assert "needs a crawl with a topic" in job.run("export", "--min-relevance", 0.5, status=2).err


def test_a_file_for_each_page(job, tmp_path):
    for form in ("markdown", "files"):
        job.run("export", "--format", form, "-o", tmp_path / "deep" / form)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 2 * len(job.rows)
    assert {path.relative_to(tmp_path).parts[1] for path in files} == {"markdown", "files"}
    [home], [report] = (list(tmp_path.glob(f"deep/*/*/{n}")) for n in ("index.md", "report.docx"))
    assert home.read_text().startswith(f'---\nurl: "{job.site.url()}"\ntitle: "Home"\n')
    assert f"# Top\n\n[/a]({job.site.url('/a')})" in home.read_text()
    assert report.read_bytes() == job.site.pages["/report"].body
    assert (
        "not an empty folder" in job.run("export", "--format=files", "-o", tmp_path, status=2).err
    )


def test_names_that_clash_or_climb_stay_apart_and_inside(tmp_path):
    folder = Folder(tmp_path / "out")
    targets = [
        "/x.md/y",
        "/x",
        "/y",
        "/y.md/z",
        "/%2e%2e/%2e%2e/z",
        "/con",
        "/-rf",
        "/%00",
        "/a" * 900,
    ]
    for target in targets:
        folder.write(f"http://h{target}", ".md", target.encode())
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert sorted(path.read_text() for path in files) == sorted(targets)
    assert all(path.is_relative_to(tmp_path / "out" / "h") for path in files)


def test_sitemap_and_graph(job, tmp_path):
    job.run("export", "-o", sitemap := tmp_path / "sitemap.xml")
    count = [installed("xmllint"), "--xpath", "count(//*[local-name()='loc'])", sitemap]
    assert int(subprocess.check_output(count)) == len(job.rows)

    graph = networkx.parse_graphml(job.run("export", "--format", "graphml").out)
    graph = networkx.relabel_nodes(graph, dict(graph.nodes.data("url")))
    assert set(graph) == {row["url"] for row in job.rows}
    assert graph.out_degree(job.site.url()) == len(job.rows) - 1  # The copy is folded.
    assert graph.edges[job.site.url("/a"), job.site.url()] == {"text": "/moved", "nofollow": False}


def test_a_large_sitemap_is_an_index_with_parts(tmp_path):
    plain = dict.fromkeys(("key", "canonical", "reason"))
    rows = (plain | {"url": f"http://h/{n}"} for n in range(50_001))
    pages = Selection(None, None, rows, Filters())
    assert write_sitemap(pages, path := tmp_path / "map.xml") == 50_001
    subprocess.run([installed("xmllint"), "--noout", *tmp_path.iterdir()], check=True)
    assert "<sitemap><loc>http://h/map-2.xml</loc>" in path.read_text()
    assert (tmp_path / "map-2.xml").read_text().count("<url>") == 1


def test_a_wacz_lists_its_files_and_indexes_its_records(job, tmp_path):
    job.run("export", "-o", tmp_path / "copy.wacz", "--match", "/copy$")

    with zipfile.ZipFile(tmp_path / "copy.wacz") as package:
        files = {name: package.read(name) for name in package.namelist()}
    for resource in json.loads(files["datapackage.json"])["resources"]:
        data = files[resource["path"]]
        assert resource["hash"] == f"sha256:{hashlib.sha256(data).hexdigest()}"
        assert resource["bytes"] == len(data)
    index = [
        json.loads(line.split(b" ", 2)[2]) for line in files["indexes/index.cdxj"].splitlines()
    ]
    assert {job.site.url("/copy"), job.site.url("/s.css")} <= {entry["url"] for entry in index}
    for entry in index:
        packed = files["archive/data.warc.gz"][int(entry["offset"]) :][: int(entry["length"])]
        assert f"WARC-Target-URI: {entry['url']}\r\n".encode() in gzip.decompress(packed)


def test_wacz_validates_and_pywb_replays_by_our_indexes(job, tmp_path, launch):
    job.run("export", "-o", package := tmp_path / "copy.wacz", "--match", "/copy$")
    assert "succeeded" in subprocess.check_output(
        [reader("wacz"), "validate", "-f", package], text=True
    )
    whole, part = (tmp_path / "server0" / "collections" / name for name in ("whole", "part"))
    (whole / "indexes").mkdir(parents=True)
    (whole / "archive").symlink_to(job.crawl.path / "warc")
    job.run("export", "-o", whole / "indexes" / "index.cdxj")
    shutil.unpack_archive(package, part, "zip")

    wayback, site = launch(Wayback), job.site

    for target in ("/", "/de", "/report", "/q?b=1&a=%3C2%3E", quote(ODD[-1])):
        assert wayback.get("whole", site.url(target)) == job.crawl.response(site.url(target)).body
    for name in ("whole", "part"):
        assert wayback.get(name, site.url("/copy")) == site.pages["/a"].encode()
        assert wayback.get(name, site.url("/s.css")) == CSS.encode()
        assert wayback.get(name, site.url("/dot.png")) == b"\x89PNG dot"


def test_surt_is_pywbs():
    urls = [
        "https://www2.Example.org:8443/A//b/?z=%7e&a-b=1&a=%2520",
        "http://a.b.test/%C3%BC%23?x",
        *(f"http://a.test/p?{q}" for q in (f"PHPSESSID={'0a' * 16}&b=1", f"z=1&sid={'0a' * 16}")),
        *(f"http://a.test/p?{q}" for q in (f"jsessionid={'0a' * 16}", "a=1&CFID=1&CFTOKEN=2&b=2")),
        f"http://a.test/d/(S({'0a' * 12}))/page.aspx?sid=5",
    ]
    script = f"from pywb.utils.canonicalize import canonicalize as c; print(*map(c, {urls}))"
    python = Path(reader("wayback")).with_name("python")
    assert subprocess.check_output([python, "-c", script], text=True).split() == list(
        map(surt, urls)
    )


def test_show(job):
    assert job.run("show", job.site.url("/moved"), "--raw").out == job.site.pages["/"]
    assert job.run("show", job.site.url("/moved"), "--headers").out.startswith("HTTP/1.1 302")
    assert "Try --raw" in job.run("show", job.site.url("/dot.png"), status=1).err
