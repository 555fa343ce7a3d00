-- The chosen fields, with cards under one spelling. A chip's code name is kept apart, since a list
-- of the host's hardware may know the model. A made-up name has no family.
SELECT m.* REPLACE (
        CASE WHEN NOT is_code_name THEN g.gpu END AS gpu,
        coalesce(nullif(m.resource, 'gpu'), nullif(c.resource, 'gpu'), g.vendor, m.resource, c.resource)
            AS resource,
        CASE WHEN name[1] = '#' OR starts_with(name, 'shared-') THEN '{unknown}' ELSE family END
            AS family),
    CASE WHEN is_code_name THEN g.gpu END AS gpu_code_name
FROM ({chosen}) m
LEFT JOIN gpu_keys g ON g.spelling = m.gpu
LEFT JOIN class_keys c ON c.plan_class = m.plan_class
