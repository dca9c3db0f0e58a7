-- The embedded frontier. Each step of the contract is a view: inserting a row runs the view's
-- trigger, which plays the part that a Lua script plays in Redis.

CREATE TABLE seen (id INTEGER PRIMARY KEY);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    due REAL NOT NULL DEFAULT 0,
    pace REAL NOT NULL DEFAULT 0,
    slots INTEGER NOT NULL DEFAULT 1,
    turns INTEGER NOT NULL DEFAULT 0,
    queued INTEGER NOT NULL DEFAULT 0,
    chores INTEGER NOT NULL DEFAULT 0,  -- among the queued. Their priority is plus or minus 1 << 53
    leased INTEGER NOT NULL DEFAULT 0,
    pages INTEGER NOT NULL DEFAULT 0,
    hold TEXT NOT NULL DEFAULT '',
    ripe INTEGER NOT NULL DEFAULT 1,  -- whether it has been found due
    head NUMERIC NOT NULL DEFAULT 0,  -- the priority of its next entry
    weight NUMERIC NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX hosts_waiting ON hosts (due)
    WHERE queued > 0 AND turns < slots AND hold = '' AND ripe = 0;
CREATE INDEX hosts_ripe ON hosts (head - weight * queued, due)
    WHERE queued > 0 AND turns < slots AND hold = '' AND ripe = 1;
CREATE INDEX hosts_held ON hosts (name) WHERE hold != '';
CREATE VIEW ready AS SELECT * FROM hosts WHERE queued > 0 AND turns < slots AND hold = '';
CREATE INDEX hosts_chores ON hosts (due)
    WHERE chores > 0 AND turns < slots AND hold IN ('', 'max_pages_per_host');
CREATE VIEW ready_for_chores AS SELECT * FROM hosts
    WHERE chores > 0 AND turns < slots AND hold IN ('', 'max_pages_per_host');

CREATE TABLE queue (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    priority NUMERIC NOT NULL,
    payload TEXT NOT NULL,
    id INTEGER  -- if it is movable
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
CREATE TABLE shelf (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, host TEXT, due REAL, payload TEXT);
CREATE INDEX shelf_due ON shelf (due);
CREATE TABLE notes (host TEXT, name TEXT, value TEXT, PRIMARY KEY (host, name)) WITHOUT ROWID;
CREATE TABLE shared (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE tally (queued, hosts, pages, size, moves, chores, weight);
INSERT INTO tally VALUES (0, 0, 0, 0, 0, 0, 0);

CREATE TABLE originals (id INTEGER UNIQUE ON CONFLICT REPLACE, record TEXT NOT NULL);
CREATE TABLE filings (seq INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER, tokens TEXT);
CREATE TABLE buckets (token INTEGER, id INTEGER, PRIMARY KEY (token, id)) WITHOUT ROWID;

-- Counts follow the rows.

CREATE TRIGGER host_added AFTER INSERT ON hosts BEGIN
    UPDATE tally SET hosts = hosts + 1;
    UPDATE hosts SET weight = (SELECT weight FROM tally) WHERE name = NEW.name;
END;
CREATE TRIGGER enqueued AFTER INSERT ON queue BEGIN
    INSERT INTO hosts (name, queued, head) VALUES (NEW.host, 1, NEW.priority)
        ON CONFLICT (name) DO UPDATE
        SET queued = queued + 1, head = iif(queued, min(head, NEW.priority), NEW.priority);
    UPDATE tally SET queued = queued + 1, moves = moves + 1;
END;
CREATE TRIGGER chore_enqueued AFTER INSERT ON queue WHEN abs(NEW.priority) = 1 << 53 BEGIN
    INSERT INTO hosts (name) VALUES (NEW.host) ON CONFLICT DO NOTHING;
    UPDATE hosts SET chores = chores + 1 WHERE name = NEW.host;
END;
CREATE TRIGGER chore_leased AFTER INSERT ON leases WHEN abs(NEW.priority) = 1 << 53 BEGIN
    UPDATE hosts SET chores = chores - 1 WHERE name = NEW.host;
END;
CREATE TRIGGER chores_counted AFTER UPDATE OF chores, hold ON hosts
WHEN OLD.chores OR NEW.chores BEGIN
    UPDATE tally SET chores = chores + NEW.chores * (NEW.hold IN ('', 'max_pages_per_host'))
        - OLD.chores * (OLD.hold IN ('', 'max_pages_per_host'));
END;
CREATE TRIGGER moved AFTER UPDATE OF priority ON queue BEGIN
    UPDATE hosts SET head = (SELECT min(priority) FROM queue WHERE host = NEW.host)
        WHERE name = NEW.host AND (NEW.priority < head OR OLD.priority = head);
END;
CREATE TRIGGER leased AFTER INSERT ON leases BEGIN
    DELETE FROM queue WHERE seq = NEW.seq;
    UPDATE hosts SET queued = queued - 1, turns = turns + 1, leased = leased + 1,
        head = coalesce((SELECT min(priority) FROM queue WHERE host = NEW.host), 0)
        WHERE name = NEW.host;
    UPDATE tally SET queued = queued - 1;
END;
CREATE TRIGGER put_off AFTER INSERT ON deferred BEGIN
    UPDATE tally SET queued = queued + 1, chores = chores + (abs(NEW.priority) = 1 << 53);
END;
CREATE TRIGGER come_due AFTER DELETE ON deferred BEGIN
    UPDATE tally SET queued = queued - 1, chores = chores - (abs(OLD.priority) = 1 << 53);
    INSERT INTO queue (host, priority, payload) VALUES (OLD.host, OLD.priority, OLD.payload);
END;
CREATE TRIGGER refused AFTER INSERT ON parked BEGIN
    INSERT INTO refusals VALUES (NEW.reason, 1) ON CONFLICT (reason) DO UPDATE SET urls = urls + 1;
END;
CREATE TRIGGER unrefused AFTER DELETE ON parked BEGIN
    UPDATE refusals SET urls = urls - 1 WHERE reason = OLD.reason;
END;

-- The steps.

CREATE VIEW step_add (id, host, priority, payload, movable) AS VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER step_add INSTEAD OF INSERT ON step_add
WHEN NOT EXISTS (SELECT 1 FROM seen WHERE id = NEW.id) BEGIN
    INSERT INTO seen VALUES (NEW.id);
    DELETE FROM parked WHERE id = NEW.id;
    INSERT INTO queue
        VALUES (NULL, NEW.host, NEW.priority, NEW.payload, iif(NEW.movable, NEW.id, NULL));
END;

CREATE VIEW step_move (id, host, how, priority, remark) AS VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER step_move INSTEAD OF INSERT ON step_move BEGIN
    UPDATE queue SET
        priority = NEW.priority + iif(NEW.how = 'by', priority, 0),
        payload = iif(NEW.remark = '', payload,
            substr(payload || char(9), 1, instr(payload || char(9), char(9))) || NEW.remark)
    WHERE id = NEW.id AND (NEW.how != 'up_to' OR NEW.priority < priority);
END;

CREATE VIEW step_requeue (seq, id, host, priority, payload, movable) AS VALUES (0, 0, 0, 0, 0, 0);
CREATE TRIGGER step_requeue INSTEAD OF INSERT ON step_requeue BEGIN
    UPDATE queue
        SET priority = NEW.priority, payload = NEW.payload, id = iif(NEW.movable, NEW.id, NULL)
        WHERE seq = NEW.seq;
END;

CREATE VIEW step_readmit (id, host, priority, payload, movable) AS VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER step_readmit INSTEAD OF INSERT ON step_readmit
WHEN EXISTS (SELECT 1 FROM parked WHERE id = NEW.id) BEGIN
    DELETE FROM seen WHERE id = NEW.id;
    INSERT INTO step_add VALUES (NEW.id, NEW.host, NEW.priority, NEW.payload, NEW.movable);
END;

CREATE VIEW step_restore (id, host, pages, size) AS VALUES (0, 0, 0, 0);
CREATE TRIGGER step_restore INSTEAD OF INSERT ON step_restore
WHEN NOT EXISTS (SELECT 1 FROM seen WHERE id = NEW.id) BEGIN
    INSERT INTO seen VALUES (NEW.id);
    INSERT INTO hosts (name, pages) VALUES (NEW.host, NEW.pages)
        ON CONFLICT (name) DO UPDATE SET pages = pages + NEW.pages;
    UPDATE tally SET pages = pages + NEW.pages, size = size + NEW.size, moves = moves + 1;
END;

CREATE VIEW step_park (id, host, reason, payload, rank) AS VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER step_park INSTEAD OF INSERT ON step_park
WHEN NOT EXISTS (SELECT 1 FROM seen WHERE id = NEW.id)
    AND NOT EXISTS (SELECT 1 FROM parked WHERE id = NEW.id AND rank < NEW.rank) BEGIN
    DELETE FROM parked WHERE id = NEW.id;
    INSERT INTO parked VALUES (NEW.id, NEW.host, NEW.reason, NEW.payload, NEW.rank);
END;

CREATE VIEW step_lease (host, count, operation, deadline) AS VALUES (0, 0, 0, 0);
CREATE TRIGGER step_lease INSTEAD OF INSERT ON step_lease BEGIN
    INSERT INTO leases (token, operation, deadline, seq, host, priority, payload, id)
        SELECT NEW.operation || '.' || seq, NEW.operation, NEW.deadline, *
        FROM queue WHERE host = NEW.host ORDER BY priority, seq LIMIT NEW.count;
END;

CREATE VIEW step_lease_chores (host, count, operation, deadline) AS VALUES (0, 0, 0, 0);
CREATE TRIGGER step_lease_chores INSTEAD OF INSERT ON step_lease_chores BEGIN
    INSERT INTO leases (token, operation, deadline, seq, host, priority, payload, id)
        SELECT NEW.operation || '.' || seq, NEW.operation, NEW.deadline, *
        FROM queue WHERE host = NEW.host AND priority IN (-1 << 53, 1 << 53)
        ORDER BY priority, seq LIMIT NEW.count;
END;

CREATE VIEW step_borrow (now, host, payload, operation, deadline) AS VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER step_borrow INSTEAD OF INSERT ON step_borrow WHEN NOT EXISTS (
    SELECT 1 FROM hosts WHERE name = NEW.host AND (due > NEW.now OR turns >= slots
        OR hold NOT IN ('', 'max_pages_per_host') OR (queued AND head = -1 << 53))
) BEGIN
    INSERT INTO queue (host, priority, payload) VALUES (NEW.host, 1 << 53, NEW.payload);
    INSERT INTO leases (token, operation, deadline, seq, host, priority, payload, id)
        SELECT NEW.operation || '.' || seq, NEW.operation, NEW.deadline, *
        FROM queue ORDER BY seq DESC LIMIT 1;
END;

CREATE VIEW step_release (now, token, host, wait, slots, pace, hold) AS VALUES (0, 0, 0, 0, 0, 0, 0);
CREATE TRIGGER step_release INSTEAD OF INSERT ON step_release
WHEN (SELECT in_turn FROM leases WHERE token = NEW.token) BEGIN
    UPDATE leases SET in_turn = 0 WHERE token = NEW.token;
    UPDATE hosts SET
        turns = turns - 1,
        due = iif(NEW.slots OR NEW.wait, max(due, NEW.now + NEW.wait), due),
        ripe = max(due, NEW.now + NEW.wait) <= NEW.now,
        slots = iif(NEW.slots, NEW.slots, slots),
        pace = iif(NEW.slots, NEW.pace, pace),
        hold = iif(NEW.hold = '', hold, NEW.hold)
    WHERE name = NEW.host;
END;

-- The lease has run out, but the host has still asked for this wait.
CREATE TRIGGER late_release INSTEAD OF INSERT ON step_release
WHEN NEW.wait > 0 AND NOT EXISTS (SELECT 1 FROM leases WHERE token = NEW.token) BEGIN
    UPDATE hosts SET due = max(due, NEW.now + NEW.wait), ripe = 0 WHERE name = NEW.host;
END;

CREATE VIEW step_settle
    (now, token, host, fate, pages, size, payload, priority, wait, id, reason, due)
    AS VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
CREATE TRIGGER step_settle INSTEAD OF INSERT ON step_settle
WHEN EXISTS (SELECT 1 FROM leases WHERE token = NEW.token) BEGIN
    INSERT INTO step_release
        SELECT NEW.now, NEW.token, name, pace, 0, 0, '' FROM hosts WHERE name = NEW.host;
    INSERT INTO queue
        SELECT seq, host, priority, payload, id FROM leases
        WHERE token = NEW.token AND NEW.fate = 'return';
    INSERT INTO deferred
        SELECT NEW.now + NEW.wait, NEW.host, NEW.priority, NEW.payload WHERE NEW.fate = 'defer';
    INSERT INTO parked
        SELECT NEW.id, NEW.host, NEW.reason, NEW.payload, 0 WHERE NEW.fate = 'park'
        ON CONFLICT DO NOTHING;
    INSERT INTO shelf SELECT NEW.id, NEW.host, NEW.due, NEW.payload WHERE NEW.fate = 'shelve';
    DELETE FROM leases WHERE token = NEW.token;
    UPDATE hosts SET leased = leased - 1, pages = pages + NEW.pages WHERE name = NEW.host;
    UPDATE tally SET pages = pages + NEW.pages, size = size + NEW.size, moves = moves + 1;
END;

-- Returns the leases that ran out before `deadline`, and wakes the entries and hosts that are due.
CREATE VIEW step_upkeep (now, deadline) AS VALUES (0, 0);
CREATE TRIGGER step_upkeep INSTEAD OF INSERT ON step_upkeep BEGIN
    INSERT INTO step_settle (now, token, host, fate, pages, size)
        SELECT NEW.now, token, host, 'return', 0, 0 FROM leases WHERE deadline <= NEW.deadline;
    DELETE FROM deferred WHERE due <= NEW.now;
    UPDATE hosts SET ripe = 1
        WHERE queued > 0 AND turns < slots AND hold = '' AND ripe = 0 AND due <= NEW.now;
END;

CREATE VIEW step_recall (id) AS VALUES (0);
CREATE TRIGGER step_recall INSTEAD OF INSERT ON step_recall BEGIN
    INSERT INTO queue (host, priority, payload)
        SELECT host, 1 << 53, payload FROM shelf WHERE id = NEW.id;
    DELETE FROM shelf WHERE id = NEW.id;
END;

CREATE VIEW step_amend (id, host, due, payload, was) AS VALUES (0, 0, 0, 0, 0);
CREATE TRIGGER step_amend INSTEAD OF INSERT ON step_amend
WHEN coalesce((SELECT payload FROM shelf WHERE id = NEW.id), '') = NEW.was BEGIN
    INSERT INTO shelf VALUES (NEW.id, NEW.host, NEW.due, NEW.payload);
END;

CREATE VIEW step_annotate (host, name, value) AS VALUES (0, 0, 0);
CREATE TRIGGER step_annotate INSTEAD OF INSERT ON step_annotate BEGIN
    DELETE FROM notes WHERE host = NEW.host AND name = NEW.name;
    INSERT INTO notes SELECT NEW.host, NEW.name, NEW.value WHERE NEW.value != '';
END;
