"""A site for members, with a login form, a token and sessions that the server can end."""

import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, quote

from tests.support.site import Reply, article, links, redirect

PASSWORD = "s3cret & pässword"
FORM = """<title>Sign in</title>
<form action=/search><input name=q></form>
<form method=post action="{action}"><input type=hidden name=token value="{token}">
<input name=name><input type=password name=secret><input type=checkbox name=remember>
<button name=do value=enter>Sign in</button><button name=do value=cancel>Cancel</button></form>"""
# These are the ways in which a site turns away a request that has no session.
WALLS = {
    "401": lambda site, hit: Reply("No.", 401),
    "403": lambda site, hit: Reply("No.", 403),
    "404": lambda site, hit: Reply("No.", 404),
    "redirect": lambda site, hit: redirect(f"/login?next={quote(hit.target)}"),
    "page": lambda site, hit: "<meta name=robots content=noindex>" + site.form(hit).body,
    "public": lambda site, hit: article("public version"),
}


class Members:
    """The pages are / and /page-0 to /page-11. `lasts` says how many requests each session gets."""

    def __init__(self, serve, wall="redirect", *, shows_logout=True, lasts=(), action="/login"):
        self.wall, self.shows_logout, self.action = WALLS[wall], shows_logout, action
        self.lasts = list(lasts)
        self.sessions = {}
        self.tokens = set()
        self.targets = [f"/page-{n}" for n in range(12)]
        self.special = {}
        self.site = serve({"/robots.txt": None}, self.answer)

    @property
    def posts(self):
        return [hit for hit in self.site.log if hit.method == "POST"]

    def new_session(self):
        session = secrets.token_hex(8)
        self.sessions[session] = self.lasts.pop(0) if self.lasts else 1000
        return session

    def crawl_file(self, directory, more=""):
        path = directory / "crawl.toml"
        path.write_text(f"""delay = 0
            [[site]]\nseeds = ["{self.site.url()}"]
            [site.login]\nurl = "{self.site.url("/login")}"
            user = "crawler"\npassword = "${{PASSWORD}}"\n{more}""")
        return path

    def cookies_file(self, directory):
        path = directory / "cookies.txt"
        path.write_text(f"{self.site.host}\tFALSE\t/\tFALSE\t0\tsession\t{self.new_session()}\n")
        return path

    def form(self, hit):
        self.tokens.add(token := secrets.token_hex(8))
        page = FORM.format(action=self.action, token=token)
        return Reply(page, headers={"Set-Cookie": f"csrf={token}"})

    def answer(self, hit):
        cookies = {n: c.value for n, c in SimpleCookie(hit.headers.get("cookie", "")).items()}
        if hit.target.startswith("/login"):
            return self._log_in(hit, cookies) if hit.method == "POST" else self.form(hit)
        if hit.target == "/sitemap.xml":
            return None
        if self.sessions.get(session := cookies.get("session"), 0) <= 0:
            return self.wall(self, hit)
        self.sessions[session] -= 1
        if hit.target in self.special:
            return self.special[hit.target](hit)
        page = article(hit.target, *([*self.targets, *self.special] if hit.target == "/" else []))
        return page + (links("/logout") if self.shows_logout else "")

    def _log_in(self, hit, cookies):
        sent = dict(parse_qsl(hit.body.decode()))
        right = {"token": cookies.get("csrf"), "name": "crawler", "secret": PASSWORD, "do": "enter"}
        if sent != right or sent["token"] not in self.tokens:
            return self.form(hit)
        return redirect("/", Set_Cookie=f"session={self.new_session()}; HttpOnly")
