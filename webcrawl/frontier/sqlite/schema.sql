-- These are the tables of the embedded frontier. A change to this file needs a migration.

CREATE TABLE seen (id INTEGER PRIMARY KEY);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    due REAL NOT NULL DEFAULT 0,
    pace REAL NOT NULL DEFAULT 0,
    slots INTEGER NOT NULL DEFAULT 1,
    turns INTEGER NOT NULL DEFAULT 0,
    queued INTEGER NOT NULL DEFAULT 0,
    background INTEGER NOT NULL DEFAULT 0,  -- This counts the entries at +/- 1 << 53.
    leased INTEGER NOT NULL DEFAULT 0,
    pages INTEGER NOT NULL DEFAULT 0,
    hold TEXT NOT NULL DEFAULT '',
    ripe INTEGER NOT NULL DEFAULT 1,  -- This is 1 once the host has been found due.
    head NUMERIC NOT NULL DEFAULT 0,  -- This is the priority of its next entry.
    weight NUMERIC NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX hosts_waiting ON hosts (due)
    WHERE queued > 0 AND turns < slots AND hold = '' AND ripe = 0;
CREATE INDEX hosts_ripe ON hosts (head - weight * queued, due)
    WHERE queued > 0 AND turns < slots AND hold = '' AND ripe = 1;
CREATE INDEX hosts_held ON hosts (name) WHERE hold != '';
CREATE INDEX hosts_background ON hosts (due)
    WHERE background > 0 AND turns < slots AND hold IN ('', 'max_pages_per_host');

CREATE TABLE queue (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    priority NUMERIC NOT NULL,
    payload TEXT NOT NULL,
    id INTEGER  -- Only a movable entry has an id here.
);
CREATE INDEX queue_order ON queue (host, priority);
CREATE INDEX queue_movable ON queue (id) WHERE id IS NOT NULL;

CREATE TABLE deferred (due REAL NOT NULL, host TEXT NOT NULL, priority NUMERIC, payload TEXT);
CREATE INDEX deferred_due ON deferred (due);

CREATE TABLE leases (
    token TEXT PRIMARY KEY,
    operation TEXT NOT NULL,
    deadline REAL NOT NULL,
    in_turn INTEGER NOT NULL DEFAULT 1,
    seq INTEGER NOT NULL,
    host TEXT NOT NULL,
    priority NUMERIC NOT NULL,
    payload TEXT NOT NULL,
    id INTEGER
) WITHOUT ROWID;
CREATE INDEX leases_operation ON leases (operation);

CREATE TABLE parked (id INTEGER PRIMARY KEY, host TEXT, reason TEXT, payload TEXT, rank INTEGER);
CREATE TABLE refusals (reason TEXT PRIMARY KEY, urls INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE schedule (
    id INTEGER PRIMARY KEY ON CONFLICT REPLACE, host TEXT, due REAL, payload TEXT
);
CREATE INDEX schedule_due ON schedule (due);
CREATE TABLE host_state (host TEXT, name TEXT, value TEXT, PRIMARY KEY (host, name)) WITHOUT ROWID;
CREATE TABLE crawl_state (
    section TEXT, name TEXT, value TEXT, PRIMARY KEY (section, name)
) WITHOUT ROWID;

CREATE TABLE tally (queued, hosts, pages, size, moves, background, weight);
INSERT INTO tally VALUES (0, 0, 0, 0, 0, 0, 0);

CREATE TABLE originals (id INTEGER UNIQUE ON CONFLICT REPLACE, record TEXT NOT NULL);
CREATE TABLE filings (seq INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER, tokens TEXT);
CREATE TABLE buckets (token INTEGER, id INTEGER, PRIMARY KEY (token, id)) WITHOUT ROWID;
