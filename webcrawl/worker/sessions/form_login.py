"""One login through a site's own form. The password is sent once, and to the login's host alone."""

import re
from typing import NamedTuple

from webcrawl.core.errors import UserError
from webcrawl.documents.login_form import fill_login_form
from webcrawl.documents.logins import has_text
from webcrawl.fetch.cookies import Cookie
from webcrawl.fetch.logins import FormLogin
from webcrawl.fetch.messages import NotNowError
from webcrawl.policy.sessions import Sign
from webcrawl.urls.redirects import redirect_target
from webcrawl.urls.resolve import host_of, origin_of, port_of
from webcrawl.worker.sessions.visitor import Answer, Visitor

_MOST_HOPS = 10
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_REFUSALS = (Sign.LOGIN_WALL, Sign.PASSWORD_FIELD, Sign.UNAUTHORIZED)
_COMPLAINT = re.compile(
    r"(incorrect|invalid|wrong|bad) (user ?name|password|credentials|login)"
    r"|(password|credentials) (is |are |was )?(incorrect|invalid|wrong)|(log|sign) ?in failed",
    re.IGNORECASE,
)


class Result(NamedTuple):
    landing: Answer
    is_confirmed: bool  # Otherwise the site has only not said that the login failed.


async def log_in(form: FormLogin, site: str, visitor: Visitor, jar: list[Cookie]) -> Result:
    """Log in, and leave the session's cookies in the jar. Raise UserError if that fails."""
    page = await _followed(await visitor.ask(form.url, jar), visitor, jar)
    if page.status >= 500 or page.status == 429:
        raise NotNowError(f"{page.url} answered {page.status}")
    filled = fill_login_form(page.markup, page.url, page.encoding, *form.answers)
    if filled is None and page.status in (404, 410):
        raise _error(form, f"{page.url} answered {page.status}. Check the login's url.")
    if filled is None:
        if page.sign is Sign.MARKED:  # The cookies that were given are a login already.
            return Result(page, is_confirmed=True)
        raise _error(
            form,
            f"{page.url} answered {page.status}, with no form that has a password field. If "
            "scripts build the form, or it has several steps, use WEBCRAWL_COOKIES_FILE.",
        )
    if not (filled.url and _may_get_password(filled.url, form)):
        elsewhere = origin_of(filled.url) if filled.url else "a script"
        raise _error(
            form,
            f"its form sends the password to {elsewhere}, so nothing was sent. If you trust that "
            "place, give the address of its own login page as the url.",
        )
    if form.check and has_text(page.markup, form.check):
        cause = "is on the login page too. Choose a text that only a logged-in page has."
        raise _error(form, f"the text of `check`, {form.check!r}, {cause}")
    if not filled.is_post:
        raise _error(form, "its form would put the password in a URL, so nothing was sent.")

    before = list(jar)
    headers = _FORM | {"Origin": origin_of(page.url), "Referer": page.url}
    posted = await visitor.ask(filled.url, jar, filled.body, **headers)
    landing = await _followed(posted, visitor, jar)
    if posted.status >= 500 or posted.status == 429:
        raise _error(form, f"the site answered {posted.status}. Resume to try again.")
    if landing.sign is Sign.MARKED:
        return Result(landing, is_confirmed=True)
    if posted.status >= 400 or landing.sign in _REFUSALS or _complains(landing):
        raise _error(
            form,
            f"the site did not accept the user {form.user!r} with this password, which was tried "
            "once. Check both, and resume.",
        )
    if not form.check:
        return Result(landing, is_confirmed=not set(jar) <= set(before))
    seed = await _followed(await visitor.ask(site, jar), visitor, jar)
    if seed.sign is not Sign.MARKED:
        raise _error(
            form,
            f"neither {landing.url} nor {seed.url} has the text of `check`, {form.check!r}. The "
            "password was tried once. Check the user, the password and that text, and resume.",
        )
    return Result(seed, is_confirmed=True)


async def _followed(answer: Answer, visitor: Visitor, jar: list[Cookie]) -> Answer:
    """Follow redirects by GET, so that no hop gets the password."""
    for _ in range(_MOST_HOPS):
        target = redirect_target(answer.exchange.head.location, answer.url)
        if not target or not target.startswith(("http:", "https:")):
            break
        answer = await visitor.ask(target, jar)
    return answer


def _may_get_password(action: str, form: FormLogin) -> bool:
    """Return whether an action is at the login's origin, or at the same host over https."""
    is_upgrade = action.startswith("https:") and not (port_of(action) or port_of(form.url))
    is_same_host = host_of(action) == host_of(form.url)
    return origin_of(action) == origin_of(form.url) or (is_same_host and is_upgrade)


def _complains(landing: Answer) -> bool:
    visible = re.sub(r"(?is)<script.*?</script>", "", landing.markup[:20_000])
    return len(landing.markup) < 20_000 and _COMPLAINT.search(visible) is not None


def _error(form: FormLogin, cause: str) -> UserError:
    return UserError(f"The login at {form.url} failed: {cause}")
