-- Every import, with the names of its files. Only a pasted stderr has an option that others lack.
SELECT number, made_at AS "at", coalesce(files, []) AS files, coalesce(tasks, 0) AS tasks, activity,
    coalesce(options, '') AS options, coalesce(superseded_by, []) AS superseded_by
FROM imports LEFT JOIN (
    SELECT import AS number, list(name ORDER BY id) FILTER (name IS NOT NULL) AS files,
        arg_max(options, length(options)) AS options
    FROM imported_files GROUP BY import
) USING (number) LEFT JOIN (
    SELECT old.import AS number, list_sort(list(DISTINCT new.import)) AS superseded_by
    FROM {superseded} JOIN imported_files old ON old.id = file JOIN imported_files new ON new.id = by_file
    GROUP BY old.import
) USING (number)
WHERE number NOT IN ({hidden})
ORDER BY number
