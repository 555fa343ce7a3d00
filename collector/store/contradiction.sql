-- Of the tasks for which one fact of a note holds: how many the evidence is against, how many
-- there are, what the evidence mostly says instead, and whether any of it is firm.
SELECT count(*) FILTER (differs), count(*), mode(seen) FILTER (differs), bool_or(firm) FILTER (differs)
FROM (
    SELECT {evidence.seen} AS seen, {evidence.seen} != {stated} AS differs, {evidence.is_firm} AS firm
    FROM carded_tasks
    WHERE {rule.touches} AND {rule.within} AND ({overridden}) IS NOT TRUE
)
