"""Opening the shared storage at a worker's start, so that a mistake shows before any request."""

import logging
from dataclasses import replace

from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import Store
from webcrawl.repository import agreement
from webcrawl.repository.storage.storage import Storage
from webcrawl.worker.plan import Plan

_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


def with_storage(plan: Plan, settings: Settings, fleet: Store | None, *, claims: bool) -> Plan:
    """Return the plan with its storage, if it has one."""
    theirs = fleet and agreement.STORAGE.read(fleet)
    if not (location := plan.tuning.storage):
        if theirs:
            raise UserError(
                f"The crawl {plan.manifest.crawl_id!r} publishes its pages to {theirs}, and each "
                "of its workers must. Give this one WEBCRAWL_STORAGE too."
            )
        return plan
    _keep_out_of_logs([str(settings[name]) for name in _SECRETS if settings[name]])
    storage = Storage(location, {str(name): settings[name] for name in settings})
    if claims:
        with storage.explained():
            if theirs and not storage.label():
                raise UserError(
                    f"The crawl {plan.manifest.crawl_id!r} publishes its pages to {theirs}, but "
                    f"from here {location} holds none of them. Mount the folder on this machine, "
                    "and name it in WEBCRAWL_STORAGE. If the storage is lost, run `webcrawl "
                    "rebuild --force` on the workers' directories, and then resume each of them."
                )
            storage.claim(plan.manifest.crawl_id, plan.manifest.crawl_token)
        if fleet and not theirs:
            agreement.STORAGE.write(fleet, location)
    return replace(plan, storage=storage)


def _keep_out_of_logs(secrets: list[str]) -> None:
    """Hide the keys where Scrapy logs its settings. A project's feeds may still need them."""

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = record.getMessage(), ()
        for secret in secrets:
            record.msg = record.msg.replace(secret, "...")
        return True

    if secrets:
        logging.getLogger("scrapy.crawler").addFilter(hide)
