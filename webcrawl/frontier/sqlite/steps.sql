-- These views and triggers are loaded each time that the frontier is opened for writing.
--
-- Each step of the contract is a view. Inserting a row runs the view's trigger, which plays the
-- part that a Lua script plays in Redis. The triggers on tables keep the counts up to date.

CREATE TEMP VIEW ready AS SELECT * FROM hosts WHERE queued > 0 AND turns < slots AND hold = '';
CREATE TEMP VIEW ready_for_background AS SELECT * FROM hosts
    WHERE background > 0 AND turns < slots AND hold IN ('', 'max_pages_per_host');

CREATE TEMP TRIGGER host_added AFTER INSERT ON hosts BEGIN
    UPDATE tally SET hosts = hosts + 1;
    UPDATE hosts SET weight = (SELECT weight FROM tally) WHERE name = NEW.name;
END;
CREATE TEMP TRIGGER enqueued AFTER INSERT ON queue BEGIN
    INSERT INTO hosts (name, queued, head) VALUES (NEW.host, 1, NEW.priority)
        ON CONFLICT (name) DO UPDATE
        SET queued = queued + 1, head = iif(queued, min(head, NEW.priority), NEW.priority);
    UPDATE tally SET queued = queued + 1, moves = moves + 1;
END;
CREATE TEMP TRIGGER background_enqueued AFTER INSERT ON queue WHEN abs(NEW.priority) = 1 << 53 BEGIN
    INSERT INTO hosts (name) VALUES (NEW.host) ON CONFLICT DO NOTHING;
    UPDATE hosts SET background = background + 1 WHERE name = NEW.host;
END;
CREATE TEMP TRIGGER background_leased AFTER INSERT ON leases WHEN abs(NEW.priority) = 1 << 53 BEGIN
    UPDATE hosts SET background = background - 1 WHERE name = NEW.host;
END;
CREATE TEMP TRIGGER background_counted AFTER UPDATE OF background, hold ON hosts
WHEN OLD.background OR NEW.background BEGIN
    UPDATE tally SET background = background + NEW.background * (NEW.hold IN ('', 'max_pages_per_host'))
        - OLD.background * (OLD.hold IN ('', 'max_pages_per_host'));
END;
CREATE TEMP TRIGGER moved AFTER UPDATE OF priority ON queue BEGIN
    UPDATE hosts SET head = (SELECT min(priority) FROM queue WHERE host = NEW.host)
        WHERE name = NEW.host AND (NEW.priority < head OR OLD.priority = head);
END;
CREATE TEMP TRIGGER leased AFTER INSERT ON leases BEGIN
    DELETE FROM queue WHERE seq = NEW.seq;
    UPDATE hosts SET queued = queued - 1, turns = turns + 1, leased = leased + 1,
        head = coalesce((SELECT min(priority) FROM queue WHERE host = NEW.host), 0)
        WHERE name = NEW.host;
    UPDATE tally SET queued = queued - 1;
END;
CREATE TEMP TRIGGER entry_deferred AFTER INSERT ON deferred BEGIN
    UPDATE tally SET queued = queued + 1, background = background + (abs(NEW.priority) = 1 << 53);
END;
CREATE TEMP TRIGGER come_due AFTER DELETE ON deferred BEGIN
    UPDATE tally SET queued = queued - 1, background = background - (abs(OLD.priority) = 1 << 53);
    INSERT INTO queue (host, priority, payload) VALUES (OLD.host, OLD.priority, OLD.payload);
END;
CREATE TEMP TRIGGER refused AFTER INSERT ON parked BEGIN
    INSERT INTO refusals VALUES (NEW.reason, 1) ON CONFLICT (reason) DO UPDATE SET urls = urls + 1;
END;
CREATE TEMP TRIGGER unrefused AFTER DELETE ON parked BEGIN
    UPDATE refusals SET urls = urls - 1 WHERE reason = OLD.reason;
END;

CREATE TEMP VIEW step_add (id, host, priority, payload, movable) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_add INSTEAD OF INSERT ON step_add
WHEN NOT EXISTS (SELECT 1 FROM seen WHERE id = NEW.id) BEGIN
    INSERT INTO seen VALUES (NEW.id);
    DELETE FROM parked WHERE id = NEW.id;
    INSERT INTO queue
        VALUES (NULL, NEW.host, NEW.priority, NEW.payload, iif(NEW.movable, NEW.id, NULL));
END;

CREATE TEMP VIEW step_move (id, host, how, priority, remark) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_move INSTEAD OF INSERT ON step_move BEGIN
    UPDATE queue SET
        priority = NEW.priority + iif(NEW.how = 'by', priority, 0),
        payload = iif(NEW.remark = '', payload,
            substr(payload || char(9), 1, instr(payload || char(9), char(9))) || NEW.remark)
    WHERE id = NEW.id AND (NEW.how != 'up_to' OR NEW.priority < priority);
END;

CREATE TEMP VIEW step_requeue (seq, id, host, priority, payload, movable) AS VALUES (0, 0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_requeue INSTEAD OF INSERT ON step_requeue BEGIN
    UPDATE queue
        SET priority = NEW.priority, payload = NEW.payload, id = iif(NEW.movable, NEW.id, NULL)
        WHERE seq = NEW.seq;
END;

CREATE TEMP VIEW step_readmit (id, host, priority, payload, movable) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_readmit INSTEAD OF INSERT ON step_readmit
WHEN EXISTS (SELECT 1 FROM parked WHERE id = NEW.id) BEGIN
    DELETE FROM seen WHERE id = NEW.id;
    INSERT INTO step_add VALUES (NEW.id, NEW.host, NEW.priority, NEW.payload, NEW.movable);
END;

CREATE TEMP VIEW step_restore (id, host, pages, size) AS VALUES (0, 0, 0, 0);
CREATE TEMP TRIGGER step_restore INSTEAD OF INSERT ON step_restore
WHEN NOT EXISTS (SELECT 1 FROM seen WHERE id = NEW.id) BEGIN
    INSERT INTO seen VALUES (NEW.id);
    INSERT INTO hosts (name, pages) VALUES (NEW.host, NEW.pages)
        ON CONFLICT (name) DO UPDATE SET pages = pages + NEW.pages;
    UPDATE tally SET pages = pages + NEW.pages, size = size + NEW.size, moves = moves + 1;
END;

CREATE TEMP VIEW step_park (id, host, reason, payload, rank) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_park INSTEAD OF INSERT ON step_park
WHEN NOT EXISTS (SELECT 1 FROM seen WHERE id = NEW.id)
    AND NOT EXISTS (SELECT 1 FROM parked WHERE id = NEW.id AND rank < NEW.rank) BEGIN
    DELETE FROM parked WHERE id = NEW.id;
    INSERT INTO parked VALUES (NEW.id, NEW.host, NEW.reason, NEW.payload, NEW.rank);
END;

CREATE TEMP VIEW step_lease (host, count, operation, deadline) AS VALUES (0, 0, 0, 0);
CREATE TEMP TRIGGER step_lease INSTEAD OF INSERT ON step_lease BEGIN
    INSERT INTO leases (token, operation, deadline, seq, host, priority, payload, id)
        SELECT NEW.operation || '.' || seq, NEW.operation, NEW.deadline, *
        FROM queue WHERE host = NEW.host ORDER BY priority, seq LIMIT NEW.count;
END;

CREATE TEMP VIEW step_lease_background (host, count, operation, deadline) AS VALUES (0, 0, 0, 0);
CREATE TEMP TRIGGER step_lease_background INSTEAD OF INSERT ON step_lease_background BEGIN
    INSERT INTO leases (token, operation, deadline, seq, host, priority, payload, id)
        SELECT NEW.operation || '.' || seq, NEW.operation, NEW.deadline, *
        FROM queue WHERE host = NEW.host AND priority IN (-1 << 53, 1 << 53)
        ORDER BY priority, seq LIMIT NEW.count;
END;

CREATE TEMP VIEW step_lease_unqueued (now, host, payload, operation, deadline) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_lease_unqueued INSTEAD OF INSERT ON step_lease_unqueued WHEN NOT EXISTS (
    SELECT 1 FROM hosts WHERE name = NEW.host AND (due > NEW.now OR turns >= slots
        OR hold NOT IN ('', 'max_pages_per_host') OR (queued AND head = -1 << 53))
) BEGIN
    INSERT INTO queue (host, priority, payload) VALUES (NEW.host, 1 << 53, NEW.payload);
    INSERT INTO leases (token, operation, deadline, seq, host, priority, payload, id)
        SELECT NEW.operation || '.' || seq, NEW.operation, NEW.deadline, *
        FROM queue ORDER BY seq DESC LIMIT 1;
END;

CREATE TEMP VIEW step_release (now, token, host, wait, slots, pace, hold) AS VALUES (0, 0, 0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_release INSTEAD OF INSERT ON step_release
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
CREATE TEMP TRIGGER late_release INSTEAD OF INSERT ON step_release
WHEN NEW.wait > 0 AND NOT EXISTS (SELECT 1 FROM leases WHERE token = NEW.token) BEGIN
    UPDATE hosts SET due = max(due, NEW.now + NEW.wait), ripe = 0 WHERE name = NEW.host;
END;

CREATE TEMP VIEW step_settle
    (now, token, host, fate, pages, size, payload, priority, wait, id, reason, due)
    AS VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_settle INSTEAD OF INSERT ON step_settle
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
    INSERT INTO schedule SELECT NEW.id, NEW.host, NEW.due, NEW.payload WHERE NEW.fate = 'schedule';
    DELETE FROM leases WHERE token = NEW.token;
    UPDATE hosts SET leased = leased - 1, pages = pages + NEW.pages WHERE name = NEW.host;
    UPDATE tally SET pages = pages + NEW.pages, size = size + NEW.size, moves = moves + 1;
END;

-- Return the leases that ran out before `deadline`, and wake the entries and hosts that are due.
CREATE TEMP VIEW step_expire (now, deadline) AS VALUES (0, 0);
CREATE TEMP TRIGGER step_expire INSTEAD OF INSERT ON step_expire BEGIN
    INSERT INTO step_settle (now, token, host, fate, pages, size)
        SELECT NEW.now, token, host, 'return', 0, 0 FROM leases WHERE deadline <= NEW.deadline;
    DELETE FROM deferred WHERE due <= NEW.now;
    UPDATE hosts SET ripe = 1
        WHERE queued > 0 AND turns < slots AND hold = '' AND ripe = 0 AND due <= NEW.now;
END;

CREATE TEMP VIEW step_amend (id, host, due, payload, was) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER step_amend INSTEAD OF INSERT ON step_amend
WHEN coalesce((SELECT payload FROM schedule WHERE id = NEW.id), '') = NEW.was BEGIN
    INSERT INTO schedule VALUES (NEW.id, NEW.host, NEW.due, NEW.payload);
END;

CREATE TEMP VIEW step_set_host_state (host, name, value) AS VALUES (0, 0, 0);
CREATE TEMP TRIGGER step_set_host_state INSTEAD OF INSERT ON step_set_host_state BEGIN
    DELETE FROM host_state WHERE host = NEW.host AND name = NEW.name;
    INSERT INTO host_state SELECT NEW.host, NEW.name, NEW.value WHERE NEW.value != '';
END;

CREATE TEMP VIEW step_set_crawl_state (section, name, value) AS VALUES (0, 0, 0);
CREATE TEMP TRIGGER step_set_crawl_state INSTEAD OF INSERT ON step_set_crawl_state BEGIN
    DELETE FROM crawl_state WHERE section = NEW.section AND name = NEW.name;
    INSERT INTO crawl_state SELECT NEW.section, NEW.name, NEW.value WHERE NEW.value != '';
END;
