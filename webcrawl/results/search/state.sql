-- These tables record what the index was made from, so that it can follow the catalogue.

CREATE TABLE progress (
    visit INTEGER,  -- The visits have been read up to this one.
    rejudged INTEGER,  -- The changes of state without a visit have been read up to this one.
    unranked INTEGER,  -- This many pages have changed since PageRank was computed.
    language TEXT
);
INSERT INTO progress VALUES (0, 0, 0, NULL);

CREATE TABLE sources (key TEXT PRIMARY KEY ON CONFLICT REPLACE, visit INTEGER) WITHOUT ROWID;
CREATE TABLE anchors (
    key TEXT, text TEXT, url TEXT, links INTEGER, PRIMARY KEY (key, text)
) WITHOUT ROWID;
CREATE TABLE links (target INTEGER, visit INTEGER, PRIMARY KEY (target, visit)) WITHOUT ROWID;
-- These are the redirects and duplicates, whose anchors count for the page that they stand for.
CREATE TABLE aliases (key TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX aliases_target ON aliases (target);
CREATE TABLE ranks (key TEXT PRIMARY KEY, rank REAL) WITHOUT ROWID;  -- The mean rank is 1.
-- These pages must be indexed again.
CREATE TABLE stale (key TEXT PRIMARY KEY ON CONFLICT IGNORE) WITHOUT ROWID;
