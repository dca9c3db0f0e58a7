"""How high a search puts the page that a manual's own index names for a term."""

import random
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import tantivy
from selectolax.lexbor import LexborHTMLParser

from benchmarks.measure import table, timed
from benchmarks.servers import MANUALS, manuals
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.search.index import Index
from webcrawl.results.search.results import search
from webcrawl.urls.resolve import try_resolve

# Git's manual has no index. These are kept out of the crawl, or their anchors would be the answers.
_INDEXES = {
    "python3.11-doc": ("genindex-all.html", "table.genindextable td > ul > li > a:first-child"),
    "postgresql-doc-15": ("bookindex.html", "div.indexdiv > dl > dt"),
    "sqlite3-doc": ("keyword_index.html", "li > a"),
}
_DENIED = "genindex|bookindex|keyword_index|crossref"
_QUERIES, _DEPTH = 500, 10


def terms_of(package: str, seed: str) -> list[tuple[str, set[str]]]:
    """A seeded sample of an index's main entries, each with the pages that it names."""
    (name, selector), terms = _INDEXES[package], defaultdict(set)
    for node in LexborHTMLParser((MANUALS[package] / name).read_text()).css(selector):
        term = re.sub(r"\(.+?\)|[^\w.]+", " ", node.text().partition(", ")[0].replace("()", ""))
        for anchor in node.css("a[href]") if re.search("[A-Za-z]{2}", term) else ():
            if not re.search(_DENIED, url := try_resolve(anchor.attrs["href"], seed) or _DENIED):
                terms[" ".join(term.split())].add(url)
    return random.Random(0).sample(sorted(terms.items()), min(_QUERIES, len(terms)))


def plain_bm25(index: Index) -> Callable[[str], list[str]]:
    """One field of title and text, the same stemming, and any of the words."""
    builder = tantivy.SchemaBuilder().add_text_field("url", stored=True, tokenizer_name="raw")
    engine = tantivy.Index(schema := builder.add_text_field("text", tokenizer_name="words").build())
    engine.register_tokenizer("words", index.analyzer)
    with engine.writer() as writer:
        for page in index.catalogue.pages("stored"):
            text = f"{page['title'] or ''}\n{page['text'] or ''}"
            writer.add_document(tantivy.Document(url=page["url"], text=text))
    engine.reload()
    searcher = engine.searcher()

    def ask(text: str) -> list[str]:
        terms = (tantivy.Query.term_query(schema, "text", t) for t in index.analyzer.analyze(text))
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        return [searcher.doc(hit)["url"][0] for _, hit in searcher.search(query, _DEPTH).hits]

    return ask


def _reciprocal_rank(urls: list[str], wanted: set[str]) -> float:
    return next((1 / place for place, url in enumerate(urls, 1) if url in wanted), 0.0)


def relevance() -> None:
    with tempfile.TemporaryDirectory() as work, manuals(Path(work)) as seeds:
        job = Job(Path(work, "job"))
        options = ["--delay=0", "--host-concurrency=8", "--deny", _DENIED]
        timed(["webcrawl", "crawl", *seeds, "--job", job.path, *options])
        index = Index.up_to_date(job, Catalogue(job.catalogue_path), lambda *_: None)
        engines = [plain_bm25(index), lambda text: [r["url"] for r in search(index, text).rows]]
        samples = {p: terms_of(p, s) for p, s in zip(MANUALS, seeds, strict=True) if p in _INDEXES}
        samples["all"] = [query for sample in samples.values() for query in sample]

        def rows() -> Iterator[list[object]]:
            for name, sample in samples.items():
                ranks = ([_reciprocal_rank(ask(t), urls) for t, urls in sample] for ask in engines)
                yield [name, len(sample), *(f"{statistics.mean(one):.3f}" for one in ranks)]

        table(["index of", "queries", "plain BM25", "`search`"], rows())
