-- Tasks that failed, or whose stderr has a line that we know.
SELECT t.* EXCLUDE (labels), s.program, s.signal, s.error_line, s.details, s.messages,
    coalesce(s.error, t.error) AS fault, s.name IS NOT NULL AS has_log,
    epoch(t.finished_at) AS ended
FROM chosen t LEFT JOIN stderr s ON s.project = t.project AND s.name = t.name
WHERE (t.outcome = 'error' OR s.messages != '[]' OR s.error IS NOT NULL) AND {only}
ORDER BY finished_at DESC, t.name
