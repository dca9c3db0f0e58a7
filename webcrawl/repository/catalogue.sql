-- These are the catalogue's tables, which docs/job-format.md explains. A change needs a migration.

-- This log has a row for each fetch. Only `reread` changes a row.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    worker TEXT NOT NULL,
    run INTEGER NOT NULL DEFAULT 1,
    url TEXT NOT NULL,
    host TEXT NOT NULL DEFAULT '',
    role TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    revisit INTEGER NOT NULL DEFAULT 0,
    change TEXT,
    decisive INTEGER NOT NULL DEFAULT 0,
    past TEXT,  -- This is the page's revisit history, as JSON.
    due REAL,
    depth INTEGER NOT NULL,
    parent TEXT,
    status INTEGER,
    content_type TEXT,
    location TEXT,
    canonical TEXT,
    duplicate_of TEXT,
    similarity REAL,
    relevance REAL,
    on_topic INTEGER,
    suspect TEXT,
    supersedes TEXT,
    payload_digest TEXT,
    warc_file TEXT,
    warc_offset INTEGER,
    warc_length INTEGER,
    title TEXT,
    language TEXT,
    nofollow INTEGER NOT NULL,
    links TEXT,
    listings TEXT,
    offers TEXT,
    fields TEXT,
    entry TEXT NOT NULL,
    size INTEGER NOT NULL,
    signature TEXT,
    -- The long columns are last, since SQLite reads a row's columns in order. See packing.py.
    text TEXT,
    markup BLOB,
    metadata TEXT,
    markdown BLOB,
    seconds REAL  -- The response took this long.
);
CREATE INDEX visits_key ON visits (key);

CREATE INDEX visits_news ON visits (key, fetched_at, run) WHERE change != 'unchanged';

-- The dashboard shows these sums. A missing robots.txt or guessed sitemap counts as no error.
CREATE INDEX visits_errors ON visits (host)
    WHERE outcome = 'failed' OR (outcome = 'http_error' AND role NOT IN ('robots', 'sitemap'));
CREATE TABLE traffic (host TEXT PRIMARY KEY, requests, errors, bytes) WITHOUT ROWID;
-- A slot is the start of a time: 13 characters for an hour, 16 for a minute and 19 for a second.
CREATE TABLE timeline (width, slot, pages, bytes, PRIMARY KEY (width, slot)) WITHOUT ROWID;

CREATE TABLE runs (number INTEGER PRIMARY KEY ON CONFLICT IGNORE, mode TEXT, started_at TEXT);
-- This counts the visits that found each change. A revisit that told nothing is "unknown".
CREATE TABLE findings (run INTEGER, change TEXT, visits INTEGER, PRIMARY KEY (run, change));

-- This holds the items that a user's spider yielded, by request. A request that is repeated after
-- a crash replaces its row, unless it failed where the earlier one had worked.
CREATE TABLE yields (entry INTEGER PRIMARY KEY ON CONFLICT REPLACE, items TEXT, standing TEXT);

-- This holds the present state of each URL. That comes from its latest decisive visit, or else
-- from its latest visit, or else from its refusal.
CREATE TABLE urls (
    key TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    role TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    depth INTEGER NOT NULL,
    parent TEXT,
    duplicate_of TEXT,
    visit INTEGER REFERENCES visits,
    entry TEXT  -- This is set only if the URL has no visit.
) WITHOUT ROWID;
CREATE INDEX urls_unread_sitemaps ON urls (url)
    WHERE role = 'sitemap' AND outcome IN ('failed', 'http_error') AND url NOT LIKE '%/sitemap.xml';
CREATE INDEX urls_remarks ON urls (reason) WHERE outcome = 'stored' AND role = 'page' AND reason NOT NULL;
CREATE INDEX urls_imperfect ON urls (visit) WHERE visit NOT NULL
    AND (detail = 'the page is empty until scripts build it' OR (outcome = 'stored' AND reason NOT NULL));
CREATE INDEX urls_refused ON urls (reason)
    WHERE outcome = 'refused' AND reason NOT IN ('out_of_scope', 'max_depth', 'view', 'action');
CREATE INDEX urls_original ON urls (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- The search index reads here which URLs have changed their state without a visit of their own.
CREATE TABLE rejudged (id INTEGER PRIMARY KEY, key TEXT NOT NULL);

CREATE TABLE listings (
    key TEXT NOT NULL,
    sitemap TEXT NOT NULL,
    url TEXT NOT NULL,
    lastmod TEXT,
    changefreq TEXT,
    priority REAL,
    PRIMARY KEY (key, sitemap) ON CONFLICT REPLACE
) WITHOUT ROWID;

-- The bytes of a WARC file beyond its `length` belong to no visit.
CREATE TABLE warc_files (name TEXT PRIMARY KEY, length INTEGER NOT NULL);
CREATE TABLE bodies (digest TEXT PRIMARY KEY, url TEXT, date TEXT, record_id TEXT) WITHOUT ROWID;
CREATE TABLE linked_hosts (host TEXT PRIMARY KEY, links INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE outcomes (outcome TEXT PRIMARY KEY, urls INTEGER NOT NULL) WITHOUT ROWID;
-- A merged job records here how much of each worker's log it holds.
CREATE TABLE merged (worker TEXT PRIMARY KEY, visits INTEGER NOT NULL);
-- A merged job records here the last piece that it holds of each series in a shared storage.
CREATE TABLE series (name TEXT PRIMARY KEY, serial INTEGER, mark TEXT, published_at REAL, ending TEXT);

-- A job with shared storage has one row here, which says how far it is published.
CREATE TABLE publication (sent TEXT NOT NULL, planned TEXT);
-- It also logs the URLs without a visit, and the yields, that have changed since.
CREATE TABLE unpublished (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, entry INTEGER);

CREATE TABLE harvest (judged INTEGER NOT NULL, on_topic INTEGER NOT NULL);
INSERT INTO harvest VALUES (0, 0);

CREATE TABLE progress (seconds REAL NOT NULL, ending TEXT);
INSERT INTO progress VALUES (0, NULL);
