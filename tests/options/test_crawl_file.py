"""A crawl file gives what the command line could, and a job reads its files again."""

import json

import pytest

from tests.support.site import article, links
from webcrawl.core.errors import UserError
from webcrawl.options.crawl_file import read_crawl_file
from webcrawl.options.sites import options_by_host, remarks_on

SITE = '[[site]]\nseeds = ["https://a.test/"]\n'


def read(tmp_path, content):
    path = tmp_path / "crawl.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_crawl_file(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = f'topic = "café crème"\nmax-pages = 5\n{SITE}deny = ["/a", "/b"]\n'

    file = read(tmp_path, text.replace("\n", newline).encode(encoding))

    assert file.options == {"topic": "café crème", "max_pages": 5}
    assert options_by_host(file.sites) == {"a.test": {"deny": "/a|/b"}}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("max_page = 5", "Did you mean max_pages?"),
        ("[[sites]]\nseeds = []", "Did you mean site?"),
        (f"{SITE}scop = 'host'", "number 1: There is no key called 'scop'. Did you mean scope?"),
        (f"{SITE}scope = 'prefx'", "Did you mean prefix?"),
        (f"{SITE}max_time = 5", "max_time is for the whole crawl"),
        ("[settings]\ndelay = 1", "delay is no setting. It belongs at the top"),
        ("USER_AGENT = 'x'", "belongs under [settings]"),
        ("[login]\nuser = 'x'", "[site.login]"),
        ("own = true", "At the top, own names hosts"),
        (f"{SITE}[site.login]\ndeny = '/x'", "Move it above the line [site.login]"),
        ("[[site]]\nscope = 'host'", "It has no seeds"),
        ("delay = 'soon'", "delay='soon' cannot be used"),
        ('deny = "\\.zip"', "'single quotes'"),
        ("topic = “tea”", "curly quotes"),
        ("delay = 1\nscope = host", "line 2"),
        ("topic = '${NOT_SET_ANYWHERE}'", "NOT_SET_ANYWHERE, which is not set"),
        (f"{SITE}[site.login]\npassword = '$PATH'", 'password = "${PATH}"'),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(UserError) as error:
        read(tmp_path, text)

    assert "crawl.toml" in str(error.value)
    assert said in str(error.value)


def test_paths_are_relative_to_the_file_and_variables_are_filled_in(tmp_path, monkeypatch):
    monkeypatch.setenv("NAME", "docs")
    (tmp_path / "urls.txt").write_text("https://a.test/")
    text = """job = "jobs/${NAME}"\nseeds = "urls.txt"\ndeny = '$${NAME}'
        [settings]\nWEBCRAWL_COOKIES_FILE = "c.txt"\nWEBCRAWL_CONTACT = "${NAME}" """

    file = read(tmp_path, text)

    assert (file.job, file.seeds) == (str(tmp_path / "jobs/docs"), [str(tmp_path / "urls.txt")])
    assert file.options == {"deny": "${NAME}"}
    assert file.settings["WEBCRAWL_COOKIES_FILE"] == str(tmp_path / "c.txt")
    assert file.from_environment == {"WEBCRAWL_CONTACT"}


def test_sites_on_one_host_cannot_differ_without_a_word(tmp_path):
    shared = read(tmp_path, f"{SITE}delay = 2\n{SITE}")
    assert "number 2 also gets the delay" in next(remarks_on(shared.sites))

    with pytest.raises(UserError, match=r"gives a\.test another delay"):
        options_by_host(read(tmp_path, f"{SITE}delay = 2\n{SITE}delay = 3").sites)


def manual(serve):
    pages = {"/docs/": links("/docs/a", "/docs/b", "/blog"), "/blog": article("blog")}
    return serve(pages | {"/docs/a": article("a"), "/docs/b": article("b")})


def test_each_site_has_its_own_scope_options_and_headers(crawl, serve):
    one, two = manual(serve), manual(serve)
    (crawl.directory / "crawl.toml").write_text(f"""
        job = "job"
        delay = 0
        [settings]
        WEBCRAWL_CONTACT = "${{CONTACT}}"
        [[site]]
        seeds = ["{one.url("/docs/")}"]
        scope = "prefix"
        headers = {{ X-Key = "${{KEY}}" }}
        [[site]]
        seeds = "{two.url("/docs/")}"
        deny = "/b$"
    """)
    env = {"KEY": "key-5521", "CONTACT": "mailto:a@a.test"}

    crawl.command("webcrawl", "crawl", "--config", "crawl.toml", env=env).wait()

    assert sorted(one.asked) == ["/docs/", "/docs/a", "/docs/b"]
    assert sorted(two.asked) == ["/blog", "/docs/", "/docs/a"]
    assert {hit.headers.get("x-key") for hit in one.log} == {"key-5521"}
    assert {hit.headers.get("x-key") for hit in two.log} == {None}
    assert "mailto:a@a.test" in two.log[0].headers["user-agent"]
    assert not crawl.holds("key-5521")
    assert "a@a.test" not in (crawl.path / "job.json").read_text()


def test_a_resume_reads_the_file_again_and_the_command_line_wins(any_crawl, serve):
    crawl, site = any_crawl, manual(serve)
    path = crawl.directory / "crawl.toml"
    start = f'delay = 0\nallow = "nothing"\n[[site]]\nseeds = ["{site.url("/docs/")}"]\n'
    path.write_text(start + 'scope = "prefix"\ndeny = "/b$"')
    crawl(config=path, allow=".", REDIS_URL=crawl.defaults.get("REDIS_URL"))
    assert site.asked == ["/docs/", "/docs/a"]

    path.write_text(start)
    crawl()
    assert sorted(site.asked[2:]) == ["/blog", "/docs/b"]

    path.unlink()
    assert "is gone, so the job goes on" in crawl().err


def test_a_resume_reads_seed_files_and_the_hosts_file_again(crawl, serve):
    one, two = manual(serve), manual(serve)
    seeds, hosts = crawl.directory / "seeds.txt", crawl.directory / "hosts.json"
    seeds.write_text(one.url("/docs/"))
    hosts.write_text(json.dumps({one.host: {"deny": "/b"}}))
    crawl("seeds.txt", WEBCRAWL_HOSTS="hosts.json")
    assert one.asked == ["/docs/", "/docs/a"]

    seeds.write_text(f"{one.url('/docs/')}\n{two.url('/blog')}")
    hosts.write_text("{}")
    crawl()

    assert sorted(one.asked[2:]) == ["/blog", "/docs/b"]
    assert two.asked == ["/blog"]


def test_a_misspelt_setting_names_the_right_one_before_any_job_is_made(crawl):
    (crawl.directory / "crawl.toml").write_text("[settings]\nDOWNLOAD_TIMOUT = 5")

    assert "Did you mean DOWNLOAD_TIMEOUT?" in crawl(config="crawl.toml", status=2).err
    assert not crawl.path.exists()


def test_what_is_denied_stays_denied(crawl, serve):
    site = serve({"/": links("/top", "/own", "/a"), "/a": links("/own?again")})
    path = crawl.directory / "crawl.toml"
    top = 'delay = 0\ndeny = "(?i)/TOP"\n'
    path.write_text(f'{top}max_pages = 1\n[[site]]\nseeds = "{site.url()}"\ndeny = "/own"')
    crawl(config=path)

    path.write_text(top)
    crawl()

    assert site.asked == ["/", "/a"]
