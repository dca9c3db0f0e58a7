-- What the index was made from, so that it can follow the catalogue.

CREATE TABLE progress (
    visit INTEGER,  -- the last that has been taken in
    rejudged INTEGER,
    unranked INTEGER,  -- pages that have changed since PageRank was computed
    language TEXT
);
INSERT INTO progress VALUES (0, 0, 0, NULL);

CREATE TABLE sources (key TEXT PRIMARY KEY ON CONFLICT REPLACE, visit INTEGER) WITHOUT ROWID;
CREATE TABLE anchors (
    key TEXT, text TEXT, url TEXT, links INTEGER, PRIMARY KEY (key, text)
) WITHOUT ROWID;
CREATE TABLE links (target INTEGER, visit INTEGER, PRIMARY KEY (target, visit)) WITHOUT ROWID;
CREATE VIEW count_link (target, visit, is_there) AS VALUES (0, 0, 0);
CREATE TRIGGER count_link INSTEAD OF INSERT ON count_link BEGIN
    DELETE FROM links WHERE target = NEW.target AND visit = NEW.visit AND NOT NEW.is_there;
    INSERT INTO links SELECT NEW.target, NEW.visit WHERE NEW.is_there;
END;
-- Redirects and duplicates, whose anchors count for the page that they stand for.
CREATE TABLE aliases (key TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX aliases_target ON aliases (target);
CREATE TABLE ranks (key TEXT PRIMARY KEY, rank REAL) WITHOUT ROWID;  -- 1 is the mean
CREATE TABLE stale (key TEXT PRIMARY KEY ON CONFLICT IGNORE) WITHOUT ROWID;  -- in the index

CREATE VIEW count_anchor (key, text, url, links) AS VALUES (0, 0, 0, 0);
CREATE TRIGGER count_anchor INSTEAD OF INSERT ON count_anchor BEGIN
    INSERT INTO anchors VALUES (NEW.key, NEW.text, NEW.url, NEW.links)
        ON CONFLICT (key, text) DO UPDATE SET links = links + excluded.links;
    DELETE FROM anchors WHERE key = NEW.key AND text = NEW.text AND links <= 0;
    INSERT INTO stale VALUES (NEW.key);
END;

CREATE VIEW point (key, target) AS VALUES (0, 0);
CREATE TRIGGER point INSTEAD OF INSERT ON point BEGIN
    INSERT INTO stale VALUES (NEW.key);
    INSERT INTO stale SELECT target FROM aliases WHERE key = NEW.key;
    DELETE FROM aliases WHERE key = NEW.key;
    INSERT INTO aliases SELECT NEW.key, NEW.target WHERE NEW.target IS NOT NULL;
END;
