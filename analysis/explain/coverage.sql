-- Gaps in the logs: texts in which nothing was recognised, and truncated ones.
SELECT
    (SELECT coalesce(list(name ORDER BY name), []) FROM stderr SEMI JOIN chosen USING (project, name)
        WHERE starts_with(name, '#stderr-') AND program IS NULL AND outcome = 'unfinished'
            AND error IS NULL AND messages = '[]' AND details = '{{}}') AS blank_texts,
    (SELECT count(*) FROM stderr SEMI JOIN chosen USING (project, name) WHERE truncated) AS truncated_logs
