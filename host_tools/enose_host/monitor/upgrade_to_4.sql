-- Version 4 knows whether a node is watched, and lets people acknowledge alerts.

ALTER TABLE nodes ADD COLUMN recorded_ms INTEGER;
ALTER TABLE nodes ADD COLUMN troubles TEXT;
UPDATE nodes SET recorded_ms = seen_ms WHERE readings OR results;

ALTER TABLE models ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;
UPDATE models SET awaited = place IS NOT NULL;

ALTER TABLE marks ADD COLUMN strength REAL;

ALTER TABLE alerts ADD COLUMN value TEXT NOT NULL DEFAULT 'null';
ALTER TABLE alerts ADD COLUMN acknowledged_ms INTEGER;
ALTER TABLE alerts ADD COLUMN told_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN ending TEXT;
UPDATE alerts SET ending = 'cleared' WHERE cleared_ms NOT NULL;
