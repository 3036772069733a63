-- Version 3 keeps simulated nodes and nodes with one name apart, and asks nodes for missing records.

ALTER TABLE nodes ADD COLUMN topic TEXT;
ALTER TABLE nodes ADD COLUMN origin TEXT;
ALTER TABLE nodes ADD COLUMN reported_missing INTEGER NOT NULL DEFAULT 0;
UPDATE nodes SET topic = name, origin = iif(seen_ms IS NULL, NULL, ''), reported_missing = missing;
CREATE INDEX nodes_by_topic ON nodes (topic);

ALTER TABLE boots ADD COLUMN device TEXT;
ALTER TABLE boots ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE gaps ADD COLUMN gone INTEGER NOT NULL DEFAULT 0;
CREATE INDEX open_gaps ON gaps (node, boot, first_seq) WHERE NOT gone;
