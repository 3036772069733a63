-- Version 2 lets a node run several models. Version 1 knew only its newest result.

CREATE TABLE models (
    node INTEGER NOT NULL, id TEXT NOT NULL, place INTEGER, declaration TEXT,
    boot INTEGER, time_ms INTEGER, result TEXT, UNIQUE (node, id)
);
INSERT INTO models
SELECT node, coalesce(json_extract(body, '$.model'), ''), 0, NULL, boot, time_ms, body
FROM latest WHERE kind = 'result';

ALTER TABLE alerts ADD COLUMN output TEXT NOT NULL DEFAULT '';
UPDATE alerts SET output = kind WHERE kind IN ('odour', 'smell');
