-- The monitor's database. Every time is in Unix milliseconds.

CREATE TABLE settings (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    seen_ms INTEGER,  -- by the monitor's clock
    offline INTEGER NOT NULL DEFAULT 0,
    readings INTEGER NOT NULL DEFAULT 0,
    results INTEGER NOT NULL DEFAULT 0,
    repeats INTEGER NOT NULL DEFAULT 0,
    missing INTEGER NOT NULL DEFAULT 0,
    rules TEXT NOT NULL DEFAULT '{}',
    removed_seen_ms INTEGER,  -- seen_ms, or 0, when it was removed from the fleet. A new message brings it back
    removed AS (removed_seen_ms IS coalesce(seen_ms, 0)),
    topic TEXT,  -- its name on the broker, which a simulated node or a second node may share
    origin TEXT,  -- simulated, replayed, empty for real sensors, or null until it is heard
    reported_missing INTEGER NOT NULL DEFAULT 0,  -- how many of the missing records an ended alert covered
    recorded_ms INTEGER,  -- as seen_ms, for readings and results alone
    troubles TEXT  -- what was wrong when it was last judged, as JSON; null if it is not judged
);
CREATE INDEX nodes_by_topic ON nodes (topic);

-- A node's newest message of each kind, whole.
CREATE TABLE latest (
    node INTEGER NOT NULL,
    kind TEXT NOT NULL,
    boot INTEGER,
    time_ms INTEGER,
    body TEXT NOT NULL,
    UNIQUE (node, kind)
);

-- Each model that a node has declared, or has sent a result of.
CREATE TABLE models (
    node INTEGER NOT NULL,
    id TEXT NOT NULL,
    place INTEGER,  -- its order on the node, or null if it no longer runs
    declaration TEXT,  -- its labels and outputs as JSON, or null if no status has declared it
    boot INTEGER,  -- this, time_ms and result are of its newest result
    time_ms INTEGER,
    result TEXT,
    awaited INTEGER NOT NULL DEFAULT 0,  -- whether it should be running: it was not replaced or given up
    UNIQUE (node, id)
);

CREATE TABLE boots (
    id INTEGER PRIMARY KEY,
    node INTEGER NOT NULL,
    name TEXT NOT NULL,
    start_ms INTEGER NOT NULL,  -- a record without a time is dated this plus its uptime
    trusted INTEGER NOT NULL,  -- whether the node's clock gave start_ms
    bound_ms INTEGER NOT NULL,  -- the latest that the boot can have started, going by arrivals
    place INTEGER,  -- its order among the node's boots, once it has a record
    next_seq INTEGER NOT NULL DEFAULT 0,
    last_ms INTEGER,  -- the time of the record before next_seq
    device TEXT,  -- where it ran, if the node has said so. Only that device is asked for its records
    deleted INTEGER NOT NULL DEFAULT 0,
    UNIQUE (node, name)
);

-- Each seq below a boot's next_seq is either stored or in a gap.
CREATE TABLE gaps (
    boot INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    node INTEGER NOT NULL,
    from_ms INTEGER,  -- null for what was sent before the monitor first heard of the node
    to_ms INTEGER NOT NULL,
    gone INTEGER NOT NULL DEFAULT 0,  -- whether the node has said that it no longer has them
    PRIMARY KEY (boot, first_seq)
) WITHOUT ROWID;
CREATE INDEX gaps_by_time ON gaps (node, to_ms);
CREATE INDEX open_gaps ON gaps (node, boot, first_seq) WHERE NOT gone;

CREATE TABLE layouts (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, names TEXT NOT NULL, UNIQUE (kind, names));

CREATE TABLE records (
    node INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    boot INTEGER NOT NULL,
    seq INTEGER NOT NULL,  -- negative where the message had none
    uptime_ms INTEGER,
    own_time INTEGER NOT NULL,
    phase INTEGER NOT NULL,  -- 0 none, 1 warmup, 2 baseline, 3 sample, 4 purge, 5 rest
    verdict INTEGER NOT NULL,
    layout INTEGER NOT NULL,
    numbers BLOB NOT NULL,  -- little-endian float64 in the layout's order, NaN where missing
    rest TEXT,  -- a reading's other fields, or all of a result's, as JSON
    PRIMARY KEY (node, time_ms, boot, seq)
) WITHOUT ROWID;
CREATE INDEX verdicts ON records (node, time_ms) WHERE verdict;

-- Each hour that has records. The summaries of a stale hour are not used.
CREATE TABLE hours (
    node INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    stale INTEGER NOT NULL,
    stored_ms INTEGER NOT NULL,  -- when it last became stale or was summarised
    PRIMARY KEY (node, hour)
) WITHOUT ROWID;
CREATE INDEX stale_hours ON hours (stored_ms) WHERE stale;

CREATE TABLE summaries (
    node INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    part_ms INTEGER NOT NULL,  -- 5 minutes, and for an hour with many records also 20 seconds
    layout INTEGER NOT NULL,
    cells BLOB NOT NULL,  -- float32 (parts of the hour; low, high, mean, count; the numbers and the phase)
    UNIQUE (node, hour, part_ms, layout)
);

CREATE TABLE marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    node INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- note, stage, cure or label
    from_ms INTEGER NOT NULL,
    to_ms INTEGER NOT NULL,  -- from_ms for a moment, and for a cure that has not been ended
    text TEXT NOT NULL,
    strength REAL  -- of the smell, by the writer's nose
);
CREATE INDEX marks_by_time ON marks (node, from_ms);
CREATE INDEX cures ON marks (from_ms, node) WHERE kind = 'cure';

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    node INTEGER NOT NULL,  -- 0 for the monitor itself
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    text TEXT NOT NULL,
    raised_ms INTEGER NOT NULL,
    cleared_ms INTEGER,
    output TEXT NOT NULL DEFAULT '',  -- the channel, or the key of the model's output, if one raised it
    value TEXT NOT NULL DEFAULT 'null',  -- JSON
    acknowledged_ms INTEGER,
    told_ms INTEGER NOT NULL DEFAULT 0,  -- the time of its last notice or reminder
    ending TEXT  -- cleared, or why it ended although its cause may remain
);
CREATE INDEX open_alerts ON alerts (node) WHERE cleared_ms IS NULL;

-- Notices of alerts that the broker, the webhook or a phone's service has not yet accepted.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    target TEXT NOT NULL,
    node TEXT NOT NULL,
    body TEXT NOT NULL
);
