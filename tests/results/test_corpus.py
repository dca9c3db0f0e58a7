"""The corpus recipe: crawl, export, change the site, refresh, update."""

import csv
import io
import json

import pytest

from tests.support.site import article, links, prose


def page(name, code="a", target="/"):
    sections = f"<h1>{name}</h1><p>{prose(name, 30)}<h2>Use</h2><pre>if a:\n{code}</pre>"
    return f'<title>{name} | Site</title>{sections}<a href="{target}">back</a><p class=edit>Edit'


@pytest.fixture
def site(serve):
    pages = {f"/{name}": page(name) for name in ("same", "indented", "relinked", "gone", "mine")}
    return serve({"/": f"<p>Home</p><nav>{links(*pages)}</nav>", **pages})


def change(site, crawl):
    site.pages |= {
        "/": site.pages["/"].replace("</nav>", f"{links('/new')}</nav>"),
        "/same": site.pages["/same"] + "<!-- another build -->",
        "/indented": page("indented", code="    a"),
        "/relinked": page("relinked", target="/same"),
        "/mine": article("mine"),
        "/gone": None,
        "/new": article("new"),
    }
    crawl(refresh="all")


def exported(crawl, *words):
    return [json.loads(line) for line in crawl.webcrawl("export", *words).out.splitlines()]


def test_an_update_touches_only_the_files_of_pages_that_changed(site, crawl):
    def files():
        return {p.name: (p.stat().st_ino, p.read_text()) for p in folder.rglob("*") if p.is_file()}

    crawl(site)
    crawl.webcrawl("export", "--format", "markdown", "-o", folder := crawl.directory / "corpus")
    [host] = folder.iterdir()
    assert 'headline: "same"\n' in (host / "same.md").read_text()
    (host / "new.md").write_text("My own notes")
    (host / "copy.md").write_bytes((host / "gone.md").read_bytes())
    (host / "mine.md").write_text((host / "mine.md").read_text() + "My remark")
    before = files()
    change(site, crawl)

    done = crawl.webcrawl("export", "--format", "markdown", "-o", folder, "--update")

    after = files()
    assert {name for name in before if before[name] != after.get(name)} == {
        "indented.md",
        "relinked.md",
        "gone.md",
    }
    [new] = after.keys() - before.keys()
    assert prose("new") in after[new][1]
    assert "gone.md" not in after
    assert "mine.md" in done.err
    crawl.webcrawl("export", "--format", "markdown", "-o", folder, "--update", "--match", "same")
    assert files() == after


def test_since_gives_what_is_new_changed_or_gone(site, crawl):
    crawl(site)
    then = max(row["fetched_at"] for row in exported(crawl))
    chunks = exported(crawl, "--format", "chunks")
    change(site, crawl)
    expected = dict.fromkeys(("/indented", "/relinked", "/mine"), "changed") | {
        "/new": "new",
        "/gone": "gone",
    }
    for since in ("1", then):
        rows = exported(crawl, "--since", since, "--fields", "url,markdown")
        assert {row["url"].removeprefix(site.url("")): row["change"] for row in rows} == expected
        assert {tuple(row) for row in rows} == {("url", "markdown", "change")}
    assert exported(crawl, "--since", "2") == []
    assert "latest is run 2" in crawl.webcrawl("export", "--since", "3", status=2).err

    old_ids = {chunk["id"] for chunk in chunks}
    now = [c for c in exported(crawl, "--format", "chunks") if c["headline"] == "indented"]
    assert [(c["headings"], c["id"] in old_ids) for c in now] == [
        (["indented"], True),
        (["indented", "Use"], False),
    ]
    assert len(old_ids) == len(chunks)


def test_fields_choose_the_columns(site, crawl):
    crawl(site)
    table = crawl.webcrawl("export", "--format", "csv", "--fields", "headline,url").out
    assert next(csv.reader(io.StringIO(table.lstrip("\ufeff")))) == ["headline", "url"]
    assert "markdown?" in crawl.webcrawl("export", "--fields", "markdwn", status=2).err
    assert "--update needs" in crawl.webcrawl("export", "--update", status=2).err


def test_reread_applies_the_crawl_files_selectors_with_no_request(site, crawl):
    file = crawl.directory / "crawl.toml"
    file.write_text(f'delay = 0\n[[site]]\nseeds = ["{site.url()}"]\n')
    crawl(config=file)
    assert site.url("/same") in crawl.webcrawl("search", "edit").out
    file.write_text(file.read_text() + 'drop = ".edit"\n')
    site.log.clear()

    assert "5 have another text" in crawl.webcrawl("reread").out

    assert site.log == []
    assert "Edit" not in crawl.webcrawl("export", "--fields", "text,markdown").out
    assert site.url("/same") not in crawl.webcrawl("search", "edit").out
    site.pages["/same"] += "<!-- another build -->"
    crawl(refresh="all")
    assert "0 changed" in crawl.webcrawl("report", "changes").err
    assert [row["change"] for row in exported(crawl, "--since", "1")] == ["changed"] * 5
    assert exported(crawl, "--since", "2") == []


def test_reread_drops_what_repeats_across_a_site_and_later_runs_do_too(serve, crawl):
    notice = "All our prices include tax, and may change at any time."
    pages = {f"/{n}": f"{article(n)}<p>{notice}" for n in range(12)}
    site = serve({"/": links(*pages), **pages})
    crawl(site)
    for _ in range(2):
        crawl.webcrawl("reread")
    site.pages["/3"] = f"{article('other')}<p>{notice}"
    crawl(refresh="all")
    assert notice not in crawl.webcrawl("export", "--fields", "text,markdown").out
    assert crawl.rows(site)["/3"]["text"] == prose("other")
    crawl.webcrawl("reread", "--keep-repeats")
    assert crawl.webcrawl("export").out.count(notice) == 12


def test_what_a_pipeline_takes_out_stays_out(serve, crawl):
    (crawl.directory / "redact.py").write_text(
        "class Pipeline:\n    def process_item(self, item):\n"
        "        item.text = item.text.replace('SECRET', 'X')\n        return item\n"
    )
    site = serve({"/": "<p>The word is SECRET."})
    crawl(site, ITEM_PIPELINES={"redact.Pipeline": 100}, env={"PYTHONPATH": str(crawl.directory)})
    crawl.webcrawl("reread")
    assert exported(crawl, "--fields", "markdown") == [{"markdown": "The word is X."}]
