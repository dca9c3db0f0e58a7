"""What a page or a URL shows about logging in: that it asks for a login, or offers to log out."""

import html
import re
from urllib.parse import unquote

from webcrawl.documents import verbs
from webcrawl.urls.resolve import target_of

_LONGEST_WALL = 1000  # A page with more characters of main text has more to say than "log in".
_LONGEST_BARE_FORM = 150
_MOST_LINKS_OF_A_BARE_FORM = 10

_LOG_IN = verbs.any_of("""
    login, log in, logon, log on, signin, sign in, signon, sign on, logged in, signed in,
    anmelden, anmeldung, einloggen, connexion, se connecter, connectez vous, iniciar sesión,
    inicia sesión, iniciar sessão, entrar, accedi, inloggen, aanmelden, zaloguj, logowanie,
    logga in, logg inn, log ind, kirjaudu, přihlásit, přihlášení, bejelentkezés, giriş yap,
    đăng nhập, вход, войти, увійти, تسجيل الدخول, ログイン, サインイン, 登录, 登入, 로그인
""")
_SAYS_LOG_IN = re.compile(rf"(?<!\S){_LOG_IN}(?!\S)")
_NAMES_LOGIN = re.compile(
    rf"((wp|user|users|account|member|service) )?({_LOG_IN}|userlogin|sso|authenticate|authorize)"
    r"( (page|form|required))?|sessions? new"
)
_DEMANDS_LOGIN = re.compile(
    r"(log|sign)[ -]?in (is )?required|authentication (is )?required"
    r"|please (log|sign)[ -]?in( first| again| to (view|see|continue|access|read)|\W*$)"
    r"|(must|need to|have to) (be (logged|signed) in|(log|sign)[ -]?in)"
    r" to (view|see|continue|access|read)(?! (the )?comments)"
    r"|session (has )?(expired|timed out)([.!,]|\W*$)"
    r"|anmeldung erforderlich|connexion (nécessaire|requise)|es necesario iniciar sesión",
    re.IGNORECASE | re.MULTILINE,
)
_PASSWORD_FIELD = re.compile(r"""<input\s[^>]{0,500}?type\s*=\s*["']?password""", re.IGNORECASE)
_LOGOUT_CONTROL = re.compile(
    r"<(a|form|button|input)\s[^>]{0,500}?((log|sign)[-_ ]?(out|off)|abmelden|d[eé]connexion)",
    re.IGNORECASE,
)
_SEPARATORS = re.compile(r"[/?&=:;]|\.\w+(?=$|[/?])")


def has_password_field(markup: str) -> bool:
    return _PASSWORD_FIELD.search(markup) is not None


def offers_logout(markup: str) -> bool:
    return _LOGOUT_CONTROL.search(markup) is not None


def has_text(markup: str, text: str) -> bool:
    """Return whether a text is in a page, either in its source or as a reader sees it."""
    if text in markup:
        return True
    visible = html.unescape(re.sub(r"<[^<>]*>", "", markup))
    return " ".join(text.split()) in " ".join(visible.split())


def may_demand_login(markup: str) -> bool:
    """Return whether `is_login_wall` is worth asking, without parsing the page."""
    return has_password_field(markup) or _DEMANDS_LOGIN.search(markup) is not None


def is_login_wall(markup: str, title: str, text: str, links: int) -> bool:
    """Return whether a page says little more than "log in". A form in a sidebar is not enough."""
    if len(text) > _LONGEST_WALL:
        return False
    if _DEMANDS_LOGIN.search(title) or _DEMANDS_LOGIN.search(text[:300]):
        return True
    if not has_password_field(markup):
        return False
    is_bare = len(text) < _LONGEST_BARE_FORM and links <= _MOST_LINKS_OF_A_BARE_FORM
    return is_bare or _SAYS_LOG_IN.search(verbs.plain(f"{title} {text}")) is not None


def is_login_url(url: str) -> bool:
    """Return whether a part of a URL names a login page, as in /users/sign_in or ?do=login."""
    parts = _SEPARATORS.split(unquote(target_of(url))[:300].replace("sessions/new", "session new"))
    return any(_NAMES_LOGIN.fullmatch(verbs.plain(part)) for part in parts if part)
