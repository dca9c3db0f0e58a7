-- These steps write the index's state. They are loaded when it catches up.

CREATE TEMP VIEW count_link (target, visit, is_there) AS VALUES (0, 0, 0);
CREATE TEMP TRIGGER count_link INSTEAD OF INSERT ON count_link BEGIN
    DELETE FROM links WHERE target = NEW.target AND visit = NEW.visit AND NOT NEW.is_there;
    INSERT INTO links SELECT NEW.target, NEW.visit WHERE NEW.is_there;
END;
CREATE TEMP VIEW count_anchor (key, text, url, links) AS VALUES (0, 0, 0, 0);
CREATE TEMP TRIGGER count_anchor INSTEAD OF INSERT ON count_anchor BEGIN
    INSERT INTO anchors VALUES (NEW.key, NEW.text, NEW.url, NEW.links)
        ON CONFLICT (key, text) DO UPDATE SET links = links + excluded.links;
    DELETE FROM anchors WHERE key = NEW.key AND text = NEW.text AND links <= 0;
    INSERT INTO stale VALUES (NEW.key);
END;

CREATE TEMP VIEW set_alias (key, target) AS VALUES (0, 0);
CREATE TEMP TRIGGER set_alias INSTEAD OF INSERT ON set_alias BEGIN
    INSERT INTO stale VALUES (NEW.key);
    INSERT INTO stale SELECT target FROM aliases WHERE key = NEW.key;
    DELETE FROM aliases WHERE key = NEW.key;
    INSERT INTO aliases SELECT NEW.key, NEW.target WHERE NEW.target IS NOT NULL;
END;
