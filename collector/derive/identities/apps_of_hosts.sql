-- Needs stated_apps, app_keys and known_resources.
-- Each family's app, if its tasks state just one, or else the family's own name.
CREATE OR REPLACE TABLE families AS
SELECT host, s.project, family, CASE WHEN min(a.app) = max(a.app) THEN min(a.app) ELSE min(f.app) END AS app
FROM stated_apps s
LEFT JOIN app_keys a ON a.project = s.project AND a.alias = s.app
JOIN app_keys f ON f.project = s.project AND f.alias = s.family
GROUP BY host, s.project, family;

-- Each app's resource on each host, or NULL if it has run on both the CPU and a card.
CREATE OR REPLACE TABLE app_resources AS
WITH used AS (
    SELECT host, project, app, NULL::VARCHAR AS resource FROM families
    UNION ALL
    SELECT s.host, s.project, coalesce(a.app, f.app), resource
    FROM stated_apps s JOIN families f USING (host, project, family)
    LEFT JOIN app_keys a ON a.project = s.project AND a.alias = s.app
    UNION ALL
    SELECT host, o.project, a.app, resource FROM resolved_apps o JOIN app_keys a ON a.project = o.project AND a.alias = o.app
)
SELECT host, project, app, CASE
    WHEN count(u.resource) = 0 THEN nullif(min(k.resource), '')
    WHEN bool_or(u.resource = 'cpu') THEN CASE WHEN bool_and(u.resource = 'cpu') THEN 'cpu' END
    WHEN min(nullif(u.resource, 'gpu')) = max(nullif(u.resource, 'gpu')) THEN min(nullif(u.resource, 'gpu'))
    ELSE 'gpu' END AS resource
FROM used u LEFT JOIN known_resources k USING (app) GROUP BY host, project, app;

DROP TABLE stated_apps;
DROP TABLE known_resources
