"""Reading a job's pages from its archive again, with the present extractor and selectors."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from webcrawl.core.containers import batches
from webcrawl.core.progress import Progress, tracked
from webcrawl.core.times import iso_time
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.crawl_file import read_crawl_file
from webcrawl.options.hosts import HostOptions
from webcrawl.options.sites import options_by_host
from webcrawl.options.tuning import Tuning
from webcrawl.repository.boilerplate import learn_boilerplate
from webcrawl.repository.catalogue import Catalogue, Row, open_catalogue
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.packing import pack_markdown, pack_text
from webcrawl.repository.page import EDITED, REREAD_AT, metadata_of
from webcrawl.worker.parsing.archived import has_markup, read_again

_VERSIONS = f"""SELECT id FROM visits WHERE role = 'page' AND outcome IN ('stored', 'duplicate')
    AND json_extract(metadata, '$.{EDITED}') IS NULL"""
_UPDATE = "UPDATE visits SET text = ?, markdown = ?, metadata = ? WHERE id = ?"
_BATCH = 200


class Reread(NamedTuple):
    read: int
    changed: int  # The text of this many has changed.
    unread: int  # The records of this many are lost, or could not be read.


def reread(job: Job, config: Path | None, progress: Progress, *, keeps_repeats: bool) -> Reread:
    """Replace the text, Markdown and metadata of every version. It may be killed at any time.

    Signatures and digests stay, because they come from a text that no extractor changes.
    """
    hosts, read, changed, unread = _hosts(job.manifest(), config), 0, 0, 0
    with job.locked():
        job.check_whole()
        migrate_job(job)
        shutil.rmtree(job.search_dir, ignore_errors=True)
        path = job.catalogue_path
        with closing(open_catalogue(path)) as db, closing(Catalogue(path)) as catalogue:
            if keeps_repeats:
                job.boilerplate_path.unlink(missing_ok=True)
            else:
                learn_boilerplate(job, catalogue)
            visits = ((visit, visit) for visit in _versions(catalogue, progress))
            for batch in batches(read_again(job, catalogue, hosts, visits), _BATCH):
                with db.transaction():
                    for visit, document in batch:
                        if not (document and (content := document.content)):
                            unread += 1
                            continue
                        text, metadata = content.text or None, metadata_of(document)
                        old = json.loads(visit["metadata"] or "{}")
                        old.pop(REREAD_AT, None)
                        was = visit["text"], catalogue.markdown(visit["id"]), old
                        if was != (text, content.markdown, metadata):
                            stamped = json.dumps(metadata | {REREAD_AT: iso_time(time.time())})
                            packed = pack_text(text), pack_markdown(content.markdown, text)
                            db.execute(_UPDATE, *packed, stamped, visit["id"])
                        read, changed = read + 1, changed + (text != visit["text"])
        shutil.rmtree(job.search_dir, ignore_errors=True)  # A search may have run meanwhile.
    return Reread(read, changed, unread)


def _versions(catalogue: Catalogue, progress: Progress) -> Iterator[Row]:
    ids = [id_ for (id_,) in catalogue.tuples(_VERSIONS)]
    return filter(has_markup, map(catalogue.visit, tracked(ids, progress, "reading", len(ids))))


def _hosts(manifest: Manifest, config: Path | None) -> HostOptions:
    """Return the options by host, with the selectors that the crawl file has now."""
    named = manifest.sources.crawl_file
    if not (config := config or (Path(named) if named and Path(named).exists() else None)):
        return manifest.hosts
    file, names = read_crawl_file(config, set(manifest.spider_arguments)), ("content", "drop")
    typed = {
        name: manifest.options.get(name)
        for name in names
        if name not in manifest.sources.given_by_file
    }
    options = parse_options(typed) | {n: v for n, v in file.options.items() if n in names}
    by_host = Tuning.from_settings(manifest.in_force).hosts
    by_host = {
        host: own for host, own in by_host.items() if host not in manifest.sources.site_options
    }
    return HostOptions(Options(**options), by_host | options_by_host(file.sites))
