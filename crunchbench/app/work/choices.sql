-- For each field of the forms: its latest $1 values, and how many it has in all.
WITH setups AS (
    SELECT host, if(resource = 'cpu', 'cpu', gpu) AS gpu, project, app, labels, latest
    FROM latest_setups WHERE host NOT IN (FROM wingmen)
    UNION ALL SELECT host, gpu, project, app, labels, NULL FROM summaries WHERE {has_summaries}
), named AS (
    UNPIVOT (SELECT * EXCLUDE (labels) FROM setups) ON host, gpu, project, app
    INTO NAME field VALUE name
), each_once AS (
    SELECT field, name, max(latest) AS latest FROM named GROUP BY ALL
    UNION SELECT 'by', unnest(json_keys(labels)), NULL FROM setups
)
SELECT field, list(name ORDER BY latest DESC NULLS LAST, name)[:$1] AS names, count(*) AS in_all
FROM each_once GROUP BY field
