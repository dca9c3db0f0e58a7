"""TLS that reaches what curl reaches, which is more than Python's defaults do."""

import os
import ssl
from dataclasses import dataclass
from functools import cached_property

import certifi

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import FetchError
from webcrawl.fetch.stream import Stream

_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)  # These are OpenSSL's X509_V_ERR codes for that.


@dataclass(frozen=True)
class Tls:
    verify: bool = True
    authorities: str | None = None  # This file holds further authorities to trust.
    ciphers: str = "DEFAULT"  # Python's own list lacks RSA key exchange and SHA-1 MACs.
    least_version: ssl.TLSVersion | None = None
    most_version: ssl.TLSVersion | None = None

    async def start(self, stream: Stream, host: str, seconds: float) -> None:
        # OpenSSL lets no wildcard stand for a label with an underscore, so that is checked here.
        is_odd = self.verify and "_" in host.partition(".")[0]
        try:
            await stream.start_tls(self._nameless if is_odd else self.context, host, seconds)
        except ssl.SSLCertVerificationError as error:
            cause, is_unknown = (
                error.verify_message.rstrip("."),
                error.verify_code in _UNKNOWN_ISSUER,
            )
            advice = "; a private authority can be named in WEBCRAWL_CA_FILE" if is_unknown else ""
            raise _untrusted(host, cause, advice) from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "reason", None) or str(error) or "the server hung up"
            raise FetchError(Reason.TLS_ERROR, f"TLS with {host} failed: {cause}") from None
        if is_odd:
            names = stream.transport.get_extra_info("peercert").get("subjectAltName", ())
            matching = {host, f"*.{host.partition('.')[2]}" if host.count(".") > 1 else host}
            if matching.isdisjoint(name.lower() for kind, name in names if kind == "DNS"):
                raise _untrusted(host, "it is for another name")

    @cached_property
    def context(self) -> ssl.SSLContext:
        return self._new_context(checks_name=self.verify)

    @cached_property
    def _nameless(self) -> ssl.SSLContext:
        return self._new_context(checks_name=False)

    def _new_context(self, *, checks_name: bool) -> ssl.SSLContext:
        context = ssl.create_default_context()
        # Since Python 3.13 the default is strict, and refuses a CA made by `openssl req -x509`.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_ciphers(self.ciphers)
        context.set_alpn_protocols(["http/1.1"])
        context.minimum_version = self.least_version or context.minimum_version
        context.maximum_version = self.most_version or context.maximum_version
        context.check_hostname = checks_name
        context.verify_mode = ssl.CERT_REQUIRED if self.verify else ssl.CERT_NONE
        for path in filter(
            None, (certifi.where(), os.environ.get("CURL_CA_BUNDLE"), self.authorities)
        ):
            context.load_verify_locations(path)
        return context


def _untrusted(host: str, cause: str, advice: str = "") -> FetchError:
    return FetchError(
        Reason.TLS_ERROR, f"the certificate of {host} is not trusted ({cause}){advice}"
    )
