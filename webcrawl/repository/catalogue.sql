-- The catalogue. docs/job-format.md explains the columns.

-- The log: a row for each fetch, never changed.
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
    past TEXT,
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
    text TEXT,  -- the long ones are last, since SQLite reads a row's columns in order
    markup BLOB
);
CREATE INDEX visits_key ON visits (key);

CREATE INDEX visits_news ON visits (key, fetched_at, run) WHERE change != 'unchanged';

-- Sums for the dashboard. robots.txt and a guessed sitemap are often missing, which is no error.
CREATE INDEX visits_errors ON visits (host)
    WHERE outcome = 'failed' OR (outcome = 'http_error' AND role NOT IN ('robots', 'sitemap'));
CREATE TABLE traffic (host TEXT PRIMARY KEY, requests, errors, bytes) WITHOUT ROWID;
-- A slot is the start of a time: 13 characters for an hour, 16 for a minute and 19 for a second.
CREATE TABLE timeline (width, slot, pages, bytes, PRIMARY KEY (width, slot)) WITHOUT ROWID;
CREATE TRIGGER summed AFTER INSERT ON visits BEGIN
    INSERT INTO traffic VALUES (NEW.host, 1,
        NEW.outcome = 'failed'
            OR (NEW.outcome = 'http_error' AND NEW.role NOT IN ('robots', 'sitemap')), NEW.size)
        ON CONFLICT DO UPDATE
        SET requests = requests + 1, errors = errors + excluded.errors, bytes = bytes + NEW.size;
    INSERT INTO timeline
        SELECT column1, substr(NEW.fetched_at, 1, column1),
            NEW.role = 'page' AND NEW.outcome != 'redirect', NEW.size
        FROM (VALUES (13), (16), (19)) WHERE true
        ON CONFLICT DO UPDATE SET pages = pages + excluded.pages, bytes = bytes + excluded.bytes;
END;

CREATE TABLE runs (number INTEGER PRIMARY KEY ON CONFLICT IGNORE, mode TEXT, started_at TEXT);
-- How many visits of pages found each change. "unknown" is for a revisit that told nothing.
CREATE TABLE findings (run INTEGER, change TEXT, visits INTEGER, PRIMARY KEY (run, change));
CREATE TRIGGER found AFTER INSERT ON visits
WHEN NEW.role = 'page' AND (NEW.revisit OR NEW.change IS NOT NULL) BEGIN
    INSERT INTO findings VALUES (NEW.run, coalesce(NEW.change, 'unknown'), 1)
        ON CONFLICT (run, change) DO UPDATE SET visits = visits + 1;
END;

-- What the callbacks of a user's spider yielded, by request. A request that is repeated after a
-- crash replaces its row, unless it failed where the earlier one had worked.
CREATE TABLE yields (entry INTEGER PRIMARY KEY ON CONFLICT REPLACE, items TEXT, standing TEXT);
CREATE TRIGGER outranked BEFORE INSERT ON yields
WHEN NEW.standing < (SELECT standing FROM yields WHERE entry = NEW.entry) BEGIN
    SELECT raise(IGNORE);
END;

-- The present state of each URL: its latest decisive visit, or else its latest, or else why it was refused.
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
    entry TEXT  -- if it has no visit
) WITHOUT ROWID;
CREATE INDEX urls_unread_sitemaps ON urls (url)
    WHERE role = 'sitemap' AND outcome IN ('failed', 'http_error') AND url NOT LIKE '%/sitemap.xml';
CREATE INDEX urls_remarks ON urls (reason) WHERE outcome = 'stored' AND role = 'page' AND reason NOT NULL;
CREATE INDEX urls_original ON urls (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- The URLs whose state has changed without a visit of their own, for the search index.
CREATE TABLE rejudged (id INTEGER PRIMARY KEY, key TEXT NOT NULL);
CREATE TRIGGER url_rejudged AFTER UPDATE ON urls BEGIN
    INSERT INTO rejudged (key) VALUES (NEW.key);
END;

CREATE VIEW links (source, url, key, text, nofollow) AS
    SELECT visits.url, json_extract(link.value, '$[0]'),
        coalesce(json_extract(link.value, '$[3]'), json_extract(link.value, '$[0]')),
        json_extract(link.value, '$[1]'), coalesce(json_extract(link.value, '$[2]'), 0)
    FROM urls JOIN visits ON visits.id = urls.visit, json_each(visits.links) AS link;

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
-- For a merged job: how much of each worker's log it holds.
CREATE TABLE merged (worker TEXT PRIMARY KEY, visits INTEGER NOT NULL);

CREATE TABLE harvest (judged INTEGER NOT NULL, on_topic INTEGER NOT NULL);
INSERT INTO harvest VALUES (0, 0);
CREATE TRIGGER judged AFTER INSERT ON visits WHEN NEW.on_topic IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM visits WHERE key = NEW.key AND id != NEW.id AND on_topic IS NOT NULL
) BEGIN
    UPDATE harvest SET judged = judged + 1, on_topic = on_topic + NEW.on_topic;
END;

CREATE TABLE progress (seconds REAL NOT NULL, ending TEXT);
INSERT INTO progress VALUES (0, NULL);

-- A URL that was fetched both as a page and as an asset is a page.
CREATE TRIGGER visited AFTER INSERT ON visits
WHEN NEW.outcome != 'confirmed' AND NEW.role != 'check' BEGIN
    DELETE FROM urls WHERE key = NEW.key AND NOT EXISTS (
        SELECT 1 FROM visits WHERE id = urls.visit
            AND (role != 'asset' AND (outcome != 'refused' OR revisit), decisive, fetched_at) > (
                NEW.role != 'asset' AND (NEW.outcome != 'refused' OR NEW.revisit),
                NEW.decisive, NEW.fetched_at
            )
    );
    INSERT INTO urls VALUES (
        NEW.key, NEW.url, NEW.role, NEW.outcome, NEW.reason, NEW.detail, NEW.depth, NEW.parent,
        NEW.duplicate_of, NEW.id, NULL
    ) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER superseded AFTER INSERT ON visits WHEN NEW.supersedes IS NOT NULL BEGIN
    UPDATE urls SET duplicate_of = NEW.url
        WHERE duplicate_of = (SELECT url FROM urls WHERE key = NEW.supersedes) AND key != NEW.key;
    UPDATE urls SET outcome = 'duplicate', reason = 'exact_copy', duplicate_of = NEW.url
        WHERE key = NEW.supersedes AND outcome = 'stored';
END;

CREATE TRIGGER listed AFTER INSERT ON visits WHEN NEW.listings IS NOT NULL BEGIN
    INSERT INTO listings
        SELECT json_extract(value, '$[1]'), NEW.url, json_extract(value, '$[0]'),
            json_extract(value, '$[3]'), json_extract(value, '$[4]'), json_extract(value, '$[5]')
        FROM json_each(NEW.listings);
END;

CREATE VIEW refuse (key, url, role, outcome, reason, detail, depth, parent, entry)
    AS VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0);
CREATE TRIGGER refuse INSTEAD OF INSERT ON refuse BEGIN
    DELETE FROM urls WHERE key = NEW.key AND visit IS NULL;
    INSERT INTO urls VALUES (
        NEW.key, NEW.url, NEW.role, NEW.outcome, NEW.reason, NEW.detail, NEW.depth, NEW.parent,
        NULL, NULL, NEW.entry
    ) ON CONFLICT DO NOTHING;
END;

CREATE VIEW count_links (host, links) AS VALUES (0, 0);
CREATE TRIGGER count_links INSTEAD OF INSERT ON count_links BEGIN
    INSERT INTO linked_hosts VALUES (NEW.host, NEW.links)
        ON CONFLICT (host) DO UPDATE SET links = links + excluded.links;
END;

CREATE TRIGGER url_added AFTER INSERT ON urls WHEN NEW.role = 'page' BEGIN
    INSERT INTO outcomes VALUES (NEW.outcome, 1) ON CONFLICT (outcome) DO UPDATE SET urls = urls + 1;
END;
CREATE TRIGGER url_changed AFTER UPDATE OF outcome ON urls WHEN NEW.role = 'page' BEGIN
    UPDATE outcomes SET urls = urls - 1 WHERE outcome = OLD.outcome;
    INSERT INTO outcomes VALUES (NEW.outcome, 1) ON CONFLICT (outcome) DO UPDATE SET urls = urls + 1;
END;
CREATE TRIGGER url_removed AFTER DELETE ON urls WHEN OLD.role = 'page' BEGIN
    UPDATE outcomes SET urls = urls - 1 WHERE outcome = OLD.outcome;
END;
