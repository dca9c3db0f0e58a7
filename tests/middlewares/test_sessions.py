"""A crawl logs in through a form, notices a lost session, and stores no login page as content."""

from itertools import chain
from urllib.parse import quote_plus

import pytest
import redis

from tests.support.members import PASSWORD, WALLS, Members
from tests.support.site import Raw, Reply, article, links, redirect

ENV = {"PASSWORD": PASSWORD}


def stored(crawl, members):
    """Return the targets that are stored with their own content."""
    rows = crawl.rows(members.site).items()
    return {url for url, row in rows if row["outcome"] == "stored" and row["title"] == url}


def everything(members):
    return {"/", *members.targets}


@pytest.mark.parametrize(
    ("wall", "shows_logout"),
    [(wall, wall in ("404", "public")) for wall in WALLS],
)
def test_a_lost_session_is_renewed_however_it_shows(crawl, serve, wall, shows_logout):
    members = Members(serve, wall, shows_logout=shows_logout, lasts=[6])

    ended = crawl(config=members.crawl_file(crawl.directory), env=ENV)

    assert stored(crawl, members) == everything(members)
    assert len(members.posts) == 2
    assert "finished and complete" in ended.err


def test_a_fleet_logs_in_and_keeps_the_password_and_the_session_nowhere(
    new_crawl, serve, own_redis
):
    members, url = Members(serve, lasts=[4]), own_redis().url
    workers = [new_crawl(), new_crawl()]
    config = members.crawl_file(workers[0].directory)
    given = {"REDIS_URL": url, "crawl_id": "members", "LOG_LEVEL": "DEBUG"}

    ended = [one.start(config=config, env=ENV, host_concurrency=3, **given) for one in workers]
    printed = "".join(one.wait().err for one in ended)

    assert set(chain(*(stored(one, members) for one in workers))) == everything(members)
    client = redis.Redis.from_url(url)
    client.config_set("rdbcompression", "no")
    in_redis = b"".join(client.dump(key) or b"" for key in client.scan_iter())
    for secret in (PASSWORD, quote_plus(PASSWORD), *members.sessions):
        assert not any(one.holds(secret) for one in workers)
        assert secret not in printed
        assert secret.encode() not in in_redis
    assert "Give this one the crawl file" in new_crawl()(status=2, **given).err


def test_a_wrong_password_gets_one_try_and_the_right_one_carries_on(crawl, serve):
    members = Members(serve)
    config = members.crawl_file(crawl.directory)

    ended = crawl(config=config, env={"PASSWORD": "wrong"}, host_concurrency=4, status=1)
    assert "did not accept the user 'crawler'" in ended.err
    assert len(members.posts) == 1

    crawl(env=ENV)
    assert stored(crawl, members) == everything(members)


def test_a_form_that_posts_to_another_host_gets_no_password(crawl, serve):
    other = serve()
    members = Members(serve, action=other.url("/login"))

    ended = crawl(config=members.crawl_file(crawl.directory), env=ENV, status=1)

    assert "so nothing was sent" in ended.err
    assert other.log == members.posts == []


def test_logins_are_bounded(crawl, serve):
    members = Members(serve, lasts=[1] * 50)

    ended = crawl(config=members.crawl_file(crawl.directory), env=ENV, status=1)

    assert len(members.posts) == 5
    assert "Logging in again has not helped" in ended.err
    assert set(crawl.fates(members.site).values()) == {"queued"}


def test_a_page_that_is_forbidden_is_no_lost_session_and_a_hidden_logout_is_an_action(crawl, serve):
    members = Members(serve)
    members.special["/staff"] = lambda hit: Reply("Staff only.", 403)
    members.special["/bye"] = lambda hit: members.sessions.clear() or redirect("/login")

    crawl(config=members.crawl_file(crawl.directory), env=ENV)

    fates = crawl.fates(members.site)
    assert (fates["/staff"], fates["/bye"]) == ("http_error", "refused action")
    assert stored(crawl, members) == everything(members)
    assert len(members.posts) == 3


def test_a_sessions_own_requests_keep_the_delay(crawl, serve):
    members = Members(serve, lasts=[3])

    crawl(config=members.crawl_file(crawl.directory), env=ENV, delay=0.1, max_pages=4)

    assert len(members.posts) == 2
    assert min(members.site.gaps) >= 0.099


@pytest.mark.parametrize("wall", ["page", "404"])
def test_with_only_cookies_a_lost_session_pauses_the_crawl_and_loses_nothing(crawl, serve, wall):
    members = Members(serve, wall, lasts=[6])
    cookies = members.cookies_file(crawl.directory)

    assert "was lost" in crawl(members.site, WEBCRAWL_COOKIES_FILE=cookies, status=1).err
    members.cookies_file(crawl.directory)
    crawl()
    assert stored(crawl, members) == everything(members)

    members.sessions.clear()
    assert "was lost" in crawl(refresh="all", status=1).err
    assert stored(crawl, members) == everything(members)


@pytest.mark.parametrize("wall", ["page", "redirect"])
def test_a_site_that_wants_a_login_gets_a_warning_until_it_has_one(crawl, serve, wall):
    members = Members(serve, wall)

    ended = crawl(members.site)
    assert "Warning, login_wall" in ended.err
    assert "and complete" not in ended.err
    crawl.webcrawl("report", "broken", "--fail", status=3)

    assert "Warning" not in crawl(config=members.crawl_file(crawl.directory), env=ENV).err
    assert stored(crawl, members) == everything(members)


@pytest.mark.parametrize(
    "wall", ["<meta name=robots content=noindex><title>Login required", redirect("/login", 301)]
)
def test_a_refresh_without_any_login_keeps_pages_that_a_login_page_hides(crawl, serve, wall):
    site = serve({"/": article("/", "/a"), "/a": article("/a")})
    crawl(site)
    site.pages["/a"] = wall

    crawl(refresh="all")

    assert crawl.rows(site)["/a"]["title"] == "/a"


def test_a_login_box_on_every_page_and_a_members_corner_are_no_wall(crawl, serve):
    box = "<aside><form method=post><input name=u><input type=password name=p></form></aside>"
    pages = {f"/{n}": article(f"How to log in, part {n}") + box for n in range(10)}
    pages |= {"/me": redirect("/login"), "/login": "<title>Log in</title>" + box}
    site = serve(pages | {"/": article("home") + links(*pages) + box})

    assert "finished and complete" in crawl(site).err


def test_a_seed_that_says_nofollow_gets_a_warning_with_its_remedy(crawl, serve):
    home = "<meta name=robots content='index, nofollow'>" + article("home", "/a")
    site = serve({"/": home, "/a": article("a")})

    assert f"own={site.host}" in crawl(site).err.partition("Warning, seed_nofollow")[2]
    assert "Warning" not in crawl(own=site.host).err


def test_a_page_is_not_blamed_for_sessions_that_end_by_themselves(crawl, serve):
    members = Members(serve, lasts=[6, 1, 1])

    crawl(config=members.crawl_file(crawl.directory), env=ENV)

    assert stored(crawl, members) == everything(members)


def test_a_lost_session_is_noticed_at_a_url_that_looks_like_a_logins(crawl, serve):
    members = Members(serve, "page", lasts=[3])
    members.targets.insert(1, "/docs/sso/setup")

    crawl(config=members.crawl_file(crawl.directory), env=ENV)

    assert stored(crawl, members) == everything(members)


def test_a_login_that_fails_without_a_word_ends_with_a_warning(crawl, serve):
    members = Members(serve, "403")
    members.site.pages["/"] = article("home", *members.targets)
    flash = redirect("/", Set_Cookie="flash=no")
    members.site.pages["/login"] = lambda hit: flash if hit.body else members.form(hit)

    assert "Warning, login_wall" in crawl(config=members.crawl_file(crawl.directory), env=ENV).err
    assert len(members.posts) == 1


def test_a_login_that_breaks_off_is_not_tried_again(crawl, serve):
    members = Members(serve)
    members.site.pages["/login"] = lambda hit: redirect("/x") if hit.body else members.form(hit)
    members.site.pages["/x"] = Raw(b"")

    assert "broke off" in crawl(config=members.crawl_file(crawl.directory), env=ENV, status=1).err
    assert len(members.posts) == 1


def test_a_check_that_the_login_page_passes_too_is_an_error(crawl, serve):
    members = Members(serve)
    config = members.crawl_file(crawl.directory, 'check = "Cancel"')

    assert "is on the login page too" in crawl(config=config, env=ENV, status=1).err
    assert members.posts == []
