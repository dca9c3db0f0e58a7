"""The names for what happened to a URL and why. Stats, `explain` and exports all use these."""

from enum import StrEnum
from typing import Self


class Role(StrEnum):
    """What a URL is fetched for. Only pages are exported and count towards budgets."""

    PAGE = "page"
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    ASSET = "asset"
    CHECK = "check"  # a check of a link that leaves the scope


RESOURCES = (Role.ASSET, Role.CHECK)


class Outcome(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    NOINDEX = "noindex"
    REDIRECT = "redirect"
    HTTP_ERROR = "http_error"
    FAILED = "failed"
    REFUSED = "refused"
    QUEUED = "queued"
    CONFIRMED = "confirmed"  # A revisit found the same response. This is never a URL's state.


class Change(StrEnum):
    """What a visit found, compared with the one before."""

    NEW = "new"
    CHANGED = "changed"
    GONE = "gone"
    UNCHANGED = "unchanged"


class Reason(StrEnum):
    """A reason's stored name, together with its `meaning` in words."""

    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> Self:
        member = str.__new__(cls, name)
        member._value_ = name
        member.meaning = meaning
        return member

    # These refuse a URL when it is found.
    OUT_OF_SCOPE = "out_of_scope", "it lies outside the scope"
    SEED_MOVED = "seed_moved", "a seed redirects to it, on another site"
    DENIED = "denied", "it matches the deny pattern"
    ACTION = "action", "asking for it might change something on the site"
    NOT_ALLOWED = "not_allowed", "it does not match the allow pattern"
    MAX_DEPTH = "max_depth", "it is more links away from a seed than max_depth allows"
    REL_NOFOLLOW = "rel_nofollow", "the link to it says rel=nofollow"
    ROBOTS_NOFOLLOW = "robots_nofollow", "the page that links to it says nofollow"
    SITEMAPS_OFF = "sitemaps_off", "it is a sitemap, which WEBCRAWL_SITEMAPS or max_depth rules out"
    SITEMAPS_TOO_DEEP = "sitemaps_too_deep", "it is a sitemap behind too many indexes"
    IMPORTS_TOO_DEEP = "imports_too_deep", "it is an asset behind too many style sheets or scripts"
    OFF_TOPIC = "off_topic", "more pages off the topic lead to it than WEBCRAWL_TUNNEL_DEPTH allows"
    FILTERED = "filtered", "one of the project's own spider middlewares dropped the link to it"
    URL_TOO_LONG = "url_too_long", "it is longer than URLLENGTH_LIMIT"
    PATH_TOO_DEEP = "path_too_deep", "its path has too many segments"
    REPEATING_SEGMENTS = "repeating_segments", "a segment of its path keeps repeating"
    REPEATING_PARAMETERS = "repeating_parameters", "a parameter of its query keeps repeating"

    # These refuse a URL when its turn comes.
    PRIVATE_ADDRESS = (
        "private_address",
        "its address is neither public nor in WEBCRAWL_ALLOW_NETWORKS",
    )
    ALIAS = "alias", "it differs from another URL only in a parameter that changes nothing"
    TRAP = "trap", "URLs of its pattern keep giving nothing new"
    MIRROR = "mirror", "it is on a mirror, and the same page was fetched from the site itself"
    VIEW = "view", "it is a history, a sort order or another view, and those give nothing new"
    BARREN_HOST = "barren_host", "its host keeps giving nothing on the topic"
    ROBOTS_TXT = "robots_txt", "robots.txt forbids it"
    MEDIA_TYPE = "media_type", "its media type is not among the types asked for"

    BLOCKED = "blocked", "the operator has blocked its host, or a pattern that it matches"
    NOT_STORED = "not_stored", "it was fetched, but the storage pipeline is off or passed it over"
    IGNORED = "ignored", "one of the project's own middlewares dropped it"

    # These refuse a request that a page makes in the browser.
    MUTATION = "mutation", "a script asked for it, and it would change something on the site"
    BEACON = "beacon", "a script asked for it only to report on the visit, or to wait for news"
    UNKNOWN_POST = "unknown_post", "a script sent it by POST, and it might change something"
    DENIED_POST = "denied_post", "a script sent it, and it matches the deny_post pattern"

    # These explain why a URL is still queued.
    MAX_PAGES = "max_pages", "the page budget is spent"
    MAX_BYTES = "max_bytes", "the byte budget is spent"
    MAX_TIME = "max_time", "the time budget is spent"
    MAX_PAGES_PER_HOST = "max_pages_per_host", "the host's page budget is spent"
    HOST_FAILING = "host_failing", "the host kept failing and was set aside until a resume"
    HOST_TOO_SLOW = "host_too_slow", "the host asks for a longer wait than WEBCRAWL_MAX_WAIT"

    # These explain why a fetch failed.
    DNS_ERROR = "dns_error", "the host's name could not be resolved"
    CONNECT_ERROR = "connect_error", "no connection could be made"
    TLS_ERROR = "tls_error", "no verified TLS connection could be made"
    PROXY_ERROR = "proxy_error", "the proxy answered with an error of its own"
    TIMEOUT = "timeout", "the server took too long"
    DISCONNECTED = "disconnected", "the server hung up before the response was whole"
    BAD_RESPONSE = "bad_response", "the answer was not HTTP"
    HEADERS_TOO_LARGE = "headers_too_large", "the response headers are over the size limit"
    REDIRECT_LOOP = "redirect_loop", "its redirects do not end"
    BAD_REDIRECT = "bad_redirect", "it redirects to something that is not an http or https URL"
    LOGIN_WALL = "login_wall", "a login page came in the place of a page that is stored"
    BOT_CHALLENGE = "bot_challenge", "a test for human visitors came in the place of the page"
    BAD_SPELL = "bad_spell", "its host answers wrongly, even for pages that were good"
    BODY_LOST = "body_lost", "its record refers to a body that the archive no longer has"
    INTERNAL_ERROR = "internal_error", "a component raised an exception; see the log"

    # These are remarks on a response that was kept.
    EXACT_COPY = "exact_copy", "its body or its main text is the same as the original's"
    NEAR_DUPLICATE = "near_duplicate", "its main text is nearly the same as the original's"
    NOINDEX = "noindex", "the page says noindex"
    NOFOLLOW = "nofollow", "the page says nofollow"
    NOARCHIVE = "noarchive", "the page says noarchive"
    BODY_TOO_LARGE = "body_too_large", "the body was cut off at DOWNLOAD_MAXSIZE"
    BODY_TOO_SLOW = "body_too_slow", "the body was cut off at DOWNLOAD_TIMEOUT"
    PARTIAL = "partial", "the server sent only a part of it, with the status 206"
    STOPPED = "stopped", "one of the project's signal handlers stopped the download"
    TOO_LARGE_TO_READ = "too_large_to_read", "only the start of the unpacked body was read"
    BAD_COMPRESSION = "bad_compression", "only a part of the body could be unpacked"
    TOO_MANY_LINKS = "too_many_links", "only the first of its links were taken"
    NESTED_TOO_DEEP = "nested_too_deep", "its markup nests too deeply, and was flattened"
    XML_ENTITIES = "xml_entities", "it declares XML entities, which were not expanded"
    DAMAGED = "damaged", "it is archived, but is not a whole document of its type"
    ENCRYPTED = "encrypted", "it is archived, but needs a password"
    RENDER_FAILED = "render_failed", "its scripts did not build it whole in the browser"
    MORE_TO_SHOW = "more_to_show", "it still grew after WEBCRAWL_RENDER_STEPS scrolls and presses"
    UNREADABLE = "unreadable", "it is archived, but reading it failed or took too long"


FIXED_TRAP_RULES = (Reason.PATH_TOO_DEEP, Reason.REPEATING_SEGMENTS, Reason.REPEATING_PARAMETERS)
LEARNT_TRAP_RULES = (Reason.ALIAS, Reason.TRAP, Reason.MIRROR)
OF_SCRIPTS = (Reason.MUTATION, Reason.BEACON, Reason.UNKNOWN_POST, Reason.DENIED_POST)
# These outcomes count towards max_pages.
PAGE_OUTCOMES = (
    *(Outcome.STORED, Outcome.DUPLICATE, Outcome.NOINDEX),
    *(Outcome.HTTP_ERROR, Outcome.FAILED),
)
# These refusals are decided when a URL's turn comes, and not when it is found.
AT_ITS_TURN = (
    *(Reason.PRIVATE_ADDRESS, Reason.ROBOTS_TXT, Reason.MEDIA_TYPE, Reason.IGNORED),
    *(Reason.BLOCKED, Reason.BARREN_HOST, Reason.NOT_STORED, Reason.VIEW, *LEARNT_TRAP_RULES),
)
