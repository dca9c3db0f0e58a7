"""A helper process that reads responses: `python -m webcrawl.worker.parsing.helper SOCKET`.

It ends when its socket closes, so it cannot outlive the crawl, however that dies. Reading that
takes too long ends it too, by a signal that needs no help from Python.
"""

import contextlib
import gc
import os
import pickle
import resource
import signal
import socket
import sys
import traceback

from webcrawl.documents.contexts import link_contexts
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.documents.notices import is_challenge, is_notice
from webcrawl.documents.read import assets_in, read, reparse
from webcrawl.documents.shells import is_empty_shell, may_be_empty_shell, scripting_of
from webcrawl.fetch.coding import unpack
from webcrawl.policy.duplicates.signature import Similarity, checksum
from webcrawl.policy.duplicates.sketch import permutations, sign
from webcrawl.policy.politeness.spells import sign_of_page
from webcrawl.policy.revisits.versions import Version, version_of
from webcrawl.policy.spam.page import inspect
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.policy.traps.fingerprints import fingerprint_content
from webcrawl.policy.views.looks import views_in
from webcrawl.urls.resolve import allow_schemes
from webcrawl.worker.parsing.messages import Reading, Task, frame

_MEMORY_LIMIT = 2 * 1024**3


def perform(task: Task) -> Reading:
    if task.schemes:
        allow_schemes(task.schemes)
    content, flaw = unpack(task.body, task.head.tokens("content-encoding"), task.size_limit)
    document = read(
        task.url,
        task.head,
        content,
        expects_sitemap=task.expects_sitemap,
        converters=task.converters,
        selectors=task.selectors,
        extract_only=task.wants_document_alone,
        keeps_routes=task.keeps_routes,
    )
    if task.wants_document_alone:
        return Reading(document)
    signature = sign(content, document, task.measure) if content else None
    is_html = document.media_type in HTML_TYPES
    traits = fingerprint_content(task.key, document, content, views_in) if is_html else None
    reading = Reading(document, signature, None if content == task.body else content, flaw, traits)
    reading = reading._replace(
        version=_version(task, document, content),
        sign=sign_of_page(task.url, document, signature and signature.body),
        is_notice=is_notice(document.title, document.text),
        is_challenge=is_html and is_challenge(document.title, document.text),
    )
    if task.wants_assets:
        assets = assets_in(task.url, task.head, content, document.media_type, task.loader)
        reading = reading._replace(assets=assets)
    if is_html and (task.looks_at_scripts or may_be_empty_shell(content, document.text)):
        tree = reparse(task.url, task.head, content)[0]
        reading = reading._replace(
            scripting=scripting_of(tree, document) if task.looks_at_scripts else None,
            is_empty_shell=is_empty_shell(tree, document),
        )
    if task.topic is not None:
        contexts = link_contexts(*reparse(task.url, task.head, content)) if is_html else {}
        topic_score = score_topic(task.topic, document, contexts, is_example=task.is_example)
        relevance = topic_score.relevance
        on_topic = None if relevance is None else relevance >= task.relevance_threshold
        reading = reading._replace(topic_score=topic_score, on_topic=on_topic)
    if task.looks_for_spam and is_html:
        signs = inspect(task.url, *reparse(task.url, task.head, content)).signs
        reading = reading._replace(suspect=" ".join(sorted({sign.kind for sign in signs})) or None)
    return reading


def _version(task: Task, document: Document, content: bytes) -> Version:
    """Compare the document with its last version, by its text or else by its bytes."""
    if document.text or document.media_type in HTML_TYPES:
        return version_of(f"{document.title}\n{document.text}", task.digest, task.outline)
    return Version(digest := checksum(content), task.digest not in (None, digest))


def serve(channel: socket.socket) -> None:
    with channel.makefile("rb") as tasks:
        permutations(Similarity.permutations)  # Making them must not use up a page's time limit.
        channel.sendall(frame("ready"))
        while size := tasks.read(4):
            task: Task = pickle.loads(tasks.read(int.from_bytes(size)))
            signal.setitimer(signal.ITIMER_REAL, task.time_limit)
            try:
                reply = frame(perform(task))
            except Exception:
                reply = frame(traceback.format_exc())
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(reply)


def main(channel: socket.socket) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_LIMIT, _MEMORY_LIMIT))
    with contextlib.suppress(AttributeError, OSError):  # The reactor must get the processor first.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gc.freeze()
    gc.set_threshold(50_000)
    with contextlib.suppress(ConnectionError, EOFError, pickle.UnpicklingError):
        serve(channel)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
