"""A site that answers wrongly for a while, in each of the ways that real ones do."""

import itertools

from tests.support.site import Reply, article, redirect

MAINTENANCE = "<title>Back soon</title><h1>We are down for maintenance</h1>"
CHALLENGE = "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>"
_rays = itertools.count(10**12)
WRONG_ANSWERS = {
    "403": Reply("Forbidden", 403),
    "404": Reply("Not found", 404),
    "500": Reply("Oops", 500),
    "502": Reply("Bad gateway", 502),
    "maintenance": MAINTENANCE,
    "wordless": lambda hit: f"<title>Palvelu on suljettu</title><p>Tunnus {next(_rays)}</p>",
    "redirect": lambda hit: MAINTENANCE if hit.target == "/closed" else redirect("/closed"),
    "challenge": Reply(CHALLENGE, 403),
}


def tree(sections, leaves):
    pages = {"/": article("home", *(f"/s{s}/" for s in range(sections)))}
    for s in range(sections):
        targets = [f"/s{s}/p{n}" for n in range(leaves)]
        pages[f"/s{s}/"] = article(f"section {s}", *targets)
        pages |= {target: article(target) for target in targets}
    return pages


class Moody:
    """Serves its pages, except for the run of requests that `spoil` names."""

    def __init__(self, pages):
        self.pages, self.wrong, self.spoilt, self.count = pages, None, range(0), 0

    def spoil(self, wrong, after, answers=10**9):
        self.wrong, self.spoilt = wrong, range(self.count + after, self.count + after + answers)

    def __call__(self, hit):
        if hit.target in ("/robots.txt", "/sitemap.xml"):
            return None
        self.count += 1
        if self.count - 1 not in self.spoilt:
            return self.pages.get(hit.target)
        return self.wrong(hit) if callable(self.wrong) else self.wrong
