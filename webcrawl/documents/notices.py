"""The pages that a site shows in the place of all its own: notices, and tests for humans."""

import re
from collections.abc import Mapping, Sequence

LONGEST_NOTICE = 1500  # This is in characters of text.

_NOTICE = re.compile(
    r"(under|for|in|scheduled|planned|undergoing|site) maintenance|maintenance (mode|in progress)"
    r"|^\W*maintenance\W*$|(be|are) (right )?back (soon|shortly)|be right back|try again later"
    r"|temporarily (unavailable|offline|down|closed|blocked)|service (is )?unavailable"
    r"|too many (requests|connections)|rate limit (exceeded|reached)|you have been blocked"
    r"|error establishing a database|database (connection )?error|technical difficulties"
    r"|wartungs(arbeiten|modus)|en (maintenance|mantenimiento)|in manutenzione|em manutenção"
    r"|технические работы|メンテナンス中|维护中",
    re.MULTILINE,
)
_CHALLENGE_TITLE = re.compile(
    r"just a moment|attention required|ddos-guard|checking your browser|are you a (human|robot)"
    r"|making sure you.{1,6}re not a bot|(human|bot) verification|pardon our interruption"
    r"|robot check|vercel security checkpoint|one moment, please"
)
_CHALLENGE_TEXT = re.compile(
    r"(verify(ing)?|confirm|prove) (that )?you( a|.)re (a )?(human|not a (ro)?bot)"
    r"|checking (your browser before|if the site connection is secure)"
    r"|enable javascript and cookies to continue|please enable js and disable any ad blocker"
    r"|complete the (security check|captcha)|incapsula incident id"
)
_CHALLENGE_FIELDS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_LONGEST_CHALLENGE = 400  # A longer text needs the title too, or it may be an article about these.


def is_notice(title: str, text: str) -> bool:
    """Return whether a page is worded like a notice that its site is out of order."""
    return len(text) < LONGEST_NOTICE and bool(_NOTICE.search(f"{title}\n{text}".lower()))


def is_challenge(title: str, text: str) -> bool:
    """Return whether a page does nothing but test whether its visitor is a human."""
    if len(text) >= LONGEST_NOTICE:
        return False
    has_title = bool(_CHALLENGE_TITLE.match(title.lower()))
    if _CHALLENGE_TEXT.search(text.lower()):
        return has_title or len(text) < _LONGEST_CHALLENGE
    return has_title and not text


def announces_challenge(fields: Mapping[str, Sequence[str]]) -> bool:
    """Return whether a response has one of the headers by which firewalls mark a challenge."""
    values = (value for name in _CHALLENGE_FIELDS for value in fields.get(name, ()))
    return any(value.lower() in ("challenge", "captcha") for value in values)
