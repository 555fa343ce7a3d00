-- Jobs that asked for a GPU, and GPU tasks, whose program chose a CPU as its device.
SELECT t.name, t.host, t.project, t.app, t.gpu, t.resource, t.outcome, site_id, requested,
    epoch(finished_at) AS ended,
    coalesce(nullif(labels ->> 'device', ''), details ->> 'device') AS device
FROM chosen t LEFT JOIN stderr s ON s.project = t.project AND s.name = t.name
WHERE (requested_gpus > 0 AND t.resource = 'cpu')
    OR (s.resource = 'cpu' AND api IS NOT NULL AND t.resource != 'cpu')
ORDER BY finished_at DESC, t.name
