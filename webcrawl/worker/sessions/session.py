"""One worker's session at one site: its cookies, and the decision whether it still lives."""

import asyncio
import itertools
import logging
from enum import Enum, auto
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.core.errors import UserError
from webcrawl.fetch.cookies import Cookie
from webcrawl.fetch.logins import FormLogin
from webcrawl.fetch.messages import FetchError, NotNowError
from webcrawl.policy.sessions import (
    GOOD,
    MOST_LOGINS,
    WALLS,
    Evidence,
    Probe,
    Sign,
    shared_segments,
)
from webcrawl.worker.sessions.form_login import log_in
from webcrawl.worker.sessions.visitor import Visitor

logger = logging.getLogger(__name__)

_DATA_PROBES = 50
_numbers = itertools.count(1)


class Verdict(Enum):
    ALIVE = auto()  # As far as can be told, the response is the page's own.
    RENEWED = auto()  # There is a new session, so the page must be fetched again.
    ENDS_SESSION = auto()  # There is a new session, which this page would end again.


class Suspect(NamedTuple):
    """A response that may mean that the session is lost."""

    url: str
    sign: Sign
    login: int  # It was asked for under the login of this number.
    is_barred: bool  # It plainly asks for a login, and is not the login page itself.
    is_seed: bool
    is_data: bool = False  # A script asked for it.


class DataProbe(NamedTuple):
    """A script's request that was answered. It is a probe where the pages are public shells."""

    url: str
    headers: dict[str, str]
    body: bytes | None


class Session:
    """Each login has a number and a jar of its own, so a late response cannot spoil a newer one.

    The methods that make requests raise UserError if the crawl cannot go on.
    """

    def __init__(
        self,
        site: str,
        form: FormLogin | None,
        cookies: list[Cookie],
        earlier: list[Probe],
        jars: dict[int, list[Cookie]],
    ) -> None:
        self.form = form
        self.evidence = Evidence(earlier, has_check=bool(form and form.check))
        self.number = next(_numbers)
        self.needs_login = form is not None
        self._site = site
        self._given_cookies = cookies
        self._jars = jars
        self._lock = asyncio.Lock()
        self._failure: UserError | None = None
        self._is_confirmed = True
        self.good_pages = 0  # These were fetched since the latest login.
        self._retried: str | None = None  # This URL comes next, in a session known to be alive.
        self._data: Recent[str, DataProbe] = Recent(_DATA_PROBES)  # by folder
        jars[self.number] = list(cookies)

    def note_data(self, probe: DataProbe) -> None:
        self._data[probe.url.partition("?")[0].rpartition("/")[0]] = probe

    def note_good(self, url: str, sign: Sign) -> None:
        self.evidence.note_good(url, sign)
        self.good_pages += 1

    async def open(self, visitor: Visitor) -> None:
        """Log in, unless that has been done."""
        async with self._lock:
            if self.needs_login:
                await self._log_in(visitor)

    async def judge(self, suspect: Suspect, visitor: Visitor) -> Verdict:
        """Find out what a suspect response means."""
        url, sign, number, is_barred, is_seed, is_data = suspect
        async with self._lock:
            if self._failure:
                raise self._failure
            if number != self.number or self.needs_login:
                return Verdict.RENEWED
            if is_barred and not self._is_confirmed:
                raise self._fail(self._not_let_in(url, sign))
            proof = await self._proof_in_data(url, visitor) if is_data else None
            if proof := proof or await self._proof_of_loss(url, sign, visitor):
                return await self._renew(url, sign, proof, visitor)
            if is_seed and is_barred and not self.good_pages and self._has_cookies:
                raise self._fail(self._not_let_in(url, sign))
            return Verdict.ALIVE

    @property
    def _has_cookies(self) -> bool:
        return bool(self.form or self._given_cookies)

    async def _proof_in_data(self, url: str, visitor: Visitor) -> str | None:
        """Repeat the script's request that lies nearest to a suspect one."""
        probes = reversed(self._data.values())
        if probe := max(probes, key=lambda one: shared_segments(one.url, url), default=None):
            answer = await visitor.ask(
                probe.url, self._jars[self.number], probe.body, **probe.headers
            )
            if answer.sign in (*WALLS, Sign.FORBIDDEN):
                return f"{probe.url.partition('?')[0]} was fine before, and now {answer.sign}"
        return None

    async def _proof_of_loss(self, url: str, suspect: Sign, visitor: Visitor) -> str | None:
        probes = self.evidence.probes_for(url)
        turned: list[Probe] = []
        for probe in probes:
            sign = (await visitor.ask(probe.url, self._jars[self.number])).sign
            if self.evidence.proves_alive(sign):
                break
            if not probe.has_turned(sign):
                continue
            # One page can be deleted or moved while the session lives, so that takes two.
            is_doubtful = sign in (Sign.MISSING, Sign.REDIRECT)
            if turned or not is_doubtful or (len(probes) == 1 and sign is suspect):
                what = "lacks the signs of a login" if sign is Sign.PLAIN else sign
                is_landing = probe is self.evidence.landing  # Its query may hold the session's id.
                shown = probe.url.partition("?")[0] if is_landing else probe.url
                return f"{shown} was fine before, and now {what}"
            turned.append(probe)
        for probe in turned:
            self.evidence.forget(probe.url)
        return None

    async def _renew(self, url: str, sign: Sign, proof: str, visitor: Visitor) -> Verdict:
        lost = (
            f"The login at {self._site} was lost: {proof}. The crawl is paused and nothing is lost."
        )
        if self.form is None:
            raise self._fail(
                f"{lost} Renew the cookies or the credentials, and resume. With [site.login] in "
                f"a crawl file, the crawl logs in again by itself. It was noticed at {url}: if "
                "that link logs out, give it to `webcrawl block` first."
            )
        if self.evidence.credit < 1:
            raise self._fail(
                f"{lost} Logging in again has not helped {MOST_LOGINS} times. The site may allow "
                "a user one session at a time, or end those of a crawler that is too fast."
            )
        logger.info("The login at %s was lost: %s. Logging in again.", self._site, proof)
        is_to_blame = self._retried == url and not self.good_pages
        self.needs_login = True
        await self._log_in(visitor)
        if is_to_blame:
            logger.warning("%s has ended the session twice, so it is refused as an action.", url)
            return Verdict.ENDS_SESSION
        # A session that fails by itself, or by another worker's login, must not blame the page.
        self._retried = None if await self._proof_of_loss(url, sign, visitor) else url
        return Verdict.RENEWED

    async def _log_in(self, visitor: Visitor) -> None:
        assert self.form
        if self._failure:
            raise self._failure
        jar = list(self._given_cookies)
        try:
            landing, self._is_confirmed = await log_in(self.form, self._site, visitor, jar)
        except UserError as error:
            raise self._fail(str(error)) from None
        except (FetchError, NotNowError) as error:
            if visitor.has_posted and not self.evidence.landing:  # The password may be wrong.
                cause = f"The login at {self.form.url} broke off: {error}. Resume to try again."
                raise self._fail(cause) from None
            raise
        self.evidence.credit -= 1
        if landing.sign in GOOD and landing.can_be_repeated:
            self.evidence.note_landing(landing.url, landing.sign)
        self.number, self.needs_login, self.good_pages = next(_numbers), False, 0
        self._jars[self.number] = jar
        self._data.clear()

    def _not_let_in(self, url: str, sign: Sign) -> str:
        if self.form:
            return (
                f"The login at {self.form.url} has not worked: {url} {sign}. Check the user and "
                "the password, which was tried once. If they are right, give the login a `check`."
            )
        return (
            f"The cookies for {self._site} are no login, or have expired: {url} {sign}. Renew "
            "them, and resume."
        )

    def _fail(self, message: str) -> UserError:
        self._failure = UserError(message)
        return self._failure
