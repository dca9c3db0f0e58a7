"""Robots meta tags and X-Robots-Tag. They are obeyed, or only recorded on the user's own hosts."""

from dataclasses import replace

from scrapy.http import Response

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.directives import Directives
from webcrawl.middlewares.base import AfterParse
from webcrawl.worker.flow.stages import Parsed

_RULES = {
    Directives.NOINDEX: Reason.NOINDEX,
    Directives.NOARCHIVE: Reason.NOARCHIVE,
    Directives.NOFOLLOW: Reason.NOFOLLOW,
}


class DirectivesMiddleware(AfterParse):
    def after_parse(self, page: Parsed, response: Response) -> Parsed | None:
        directives = page.directives
        if not directives or page.entry.role is not Role.PAGE:
            return None
        if not page.is_own:
            return replace(page, restrictions=directives)
        rule = next(rule for one, rule in _RULES.items() if one in directives)
        return replace(page, waived_rule=page.waived_rule or rule)
