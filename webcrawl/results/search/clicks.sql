CREATE TABLE IF NOT EXISTS clicks (key TEXT PRIMARY KEY, url TEXT, host TEXT, count INTEGER);
CREATE INDEX IF NOT EXISTS clicks_host ON clicks (host);
