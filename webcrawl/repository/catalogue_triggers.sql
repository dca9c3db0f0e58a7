-- These views and triggers are loaded each time that the catalogue is opened for writing.

-- Users query this view with their own clients, so it is stored. Each writer replaces it.
DROP VIEW IF EXISTS links;
CREATE VIEW links (source, url, key, text, nofollow) AS
    SELECT source, url, coalesce(key, url), text, nofollow FROM (
        SELECT visits.url AS source,
            CASE WHEN json_extract(link.value, '$[0]') LIKE '/%'  -- The page's origin is left out.
                THEN substr(visits.key, 1, instr(substr(visits.key, 9), '/') + 7) ELSE ''
            END || json_extract(link.value, '$[0]') AS url,
            json_extract(link.value, '$[3]') AS key, json_extract(link.value, '$[1]') AS text,
            coalesce(json_extract(link.value, '$[2]'), 0) AS nofollow
        FROM urls JOIN visits ON visits.id = urls.visit, json_each(visits.links) AS link
    );

CREATE TEMP TRIGGER summed AFTER INSERT ON visits BEGIN
    INSERT INTO traffic VALUES (NEW.host, 1,
        NEW.outcome = 'failed'
            OR (NEW.outcome = 'http_error' AND NEW.role NOT IN ('robots', 'sitemap')), NEW.size)
        ON CONFLICT (host) DO UPDATE
        SET requests = requests + 1, errors = errors + excluded.errors, bytes = bytes + NEW.size;
    INSERT INTO timeline
        SELECT column1, substr(NEW.fetched_at, 1, column1),
            NEW.role = 'page' AND NEW.outcome != 'redirect', NEW.size
        FROM (VALUES (13), (16), (19)) WHERE true
        ON CONFLICT (width, slot) DO UPDATE
        SET pages = pages + excluded.pages, bytes = bytes + excluded.bytes;
END;

CREATE TEMP TRIGGER found AFTER INSERT ON visits
WHEN NEW.role = 'page' AND (NEW.revisit OR NEW.change IS NOT NULL) BEGIN
    INSERT INTO findings VALUES (NEW.run, coalesce(NEW.change, 'unknown'), 1)
        ON CONFLICT (run, change) DO UPDATE SET visits = visits + 1;
END;

CREATE TEMP TRIGGER outranked BEFORE INSERT ON yields
WHEN NEW.standing < (SELECT standing FROM yields WHERE entry = NEW.entry) BEGIN
    SELECT raise(IGNORE);
END;

CREATE TEMP TRIGGER url_rejudged AFTER UPDATE ON urls BEGIN
    INSERT INTO rejudged (key) VALUES (NEW.key);
END;

CREATE TEMP TRIGGER judged AFTER INSERT ON visits WHEN NEW.on_topic IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM visits WHERE key = NEW.key AND id != NEW.id AND on_topic IS NOT NULL
) BEGIN
    UPDATE harvest SET judged = judged + 1, on_topic = on_topic + NEW.on_topic;
END;

-- A URL that was fetched both as a page and as an asset is a page.
CREATE TEMP TRIGGER visited AFTER INSERT ON visits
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

CREATE TEMP TRIGGER superseded AFTER INSERT ON visits WHEN NEW.supersedes IS NOT NULL BEGIN
    UPDATE urls SET outcome = 'duplicate', duplicate_of = NEW.url, reason = (
        -- These two values of a signature are the checksums of the body and of the text.
        SELECT iif(
            json_extract(signature, '$[4]') = json_extract(NEW.signature, '$[4]')
                OR json_extract(signature, '$[5]') = json_extract(NEW.signature, '$[5]'),
            'exact_copy', 'near_duplicate'
        ) FROM visits WHERE id = urls.visit
    ) WHERE key != NEW.key AND (
        (key = NEW.supersedes AND outcome = 'stored')
        OR duplicate_of = (SELECT url FROM urls WHERE key = NEW.supersedes)
    );
END;

CREATE TEMP TRIGGER listed AFTER INSERT ON visits WHEN NEW.listings IS NOT NULL BEGIN
    INSERT INTO listings
        SELECT json_extract(value, '$[1]'), NEW.url, json_extract(value, '$[0]'),
            json_extract(value, '$[3]'), json_extract(value, '$[4]'), json_extract(value, '$[5]')
        FROM json_each(NEW.listings);
END;

CREATE TEMP VIEW refuse (key, url, role, outcome, reason, detail, depth, parent, entry)
    AS VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0);
CREATE TEMP TRIGGER refuse INSTEAD OF INSERT ON refuse BEGIN
    DELETE FROM urls WHERE key = NEW.key AND visit IS NULL;
    INSERT INTO urls VALUES (
        NEW.key, NEW.url, NEW.role, NEW.outcome, NEW.reason, NEW.detail, NEW.depth, NEW.parent,
        NULL, NULL, NEW.entry
    ) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER refusal_to_publish AFTER INSERT ON urls WHEN NEW.visit IS NULL BEGIN
    INSERT INTO unpublished (key) SELECT NEW.key FROM publication;
END;
CREATE TEMP TRIGGER yield_to_publish AFTER INSERT ON yields BEGIN
    INSERT INTO unpublished (entry) SELECT NEW.entry FROM publication;
END;

CREATE TEMP VIEW count_links (host, links) AS VALUES (0, 0);
CREATE TEMP TRIGGER count_links INSTEAD OF INSERT ON count_links BEGIN
    INSERT INTO linked_hosts VALUES (NEW.host, NEW.links)
        ON CONFLICT (host) DO UPDATE SET links = links + excluded.links;
END;

CREATE TEMP TRIGGER url_added AFTER INSERT ON urls WHEN NEW.role = 'page' BEGIN
    INSERT INTO outcomes VALUES (NEW.outcome, 1) ON CONFLICT (outcome) DO UPDATE SET urls = urls + 1;
END;
CREATE TEMP TRIGGER url_changed AFTER UPDATE OF outcome ON urls WHEN NEW.role = 'page' BEGIN
    UPDATE outcomes SET urls = urls - 1 WHERE outcome = OLD.outcome;
    INSERT INTO outcomes VALUES (NEW.outcome, 1) ON CONFLICT (outcome) DO UPDATE SET urls = urls + 1;
END;
CREATE TEMP TRIGGER url_removed AFTER DELETE ON urls WHEN OLD.role = 'page' BEGIN
    UPDATE outcomes SET urls = urls - 1 WHERE outcome = OLD.outcome;
END;
