-- Gaps in the logs: texts in which nothing was recognised, and truncated ones.
SELECT
    (SELECT coalesce(list(name ORDER BY name), []) FROM stderr SEMI JOIN chosen USING (project, name)
        WHERE {has_logs} AND starts_with(name, '#stderr-') AND program IS NULL AND outcome = 'unfinished'
            AND error IS NULL AND messages = '[]' AND details = '{{}}') AS blank_texts,
    EXISTS (FROM gpus) OR EXISTS (FROM readings)
        OR EXISTS (FROM events WHERE source IS DISTINCT FROM 'watch') AS has_hardware,
    (SELECT count(*) FROM stderr SEMI JOIN chosen USING (project, name) WHERE {has_logs} AND truncated)
        AS truncated_logs
