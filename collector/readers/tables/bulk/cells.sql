-- Each row's simple values, and a hash of everything else that RowParser would look at. Rows keep their order.
CREATE TABLE cells AS
WITH read AS (SELECT *, {line}::BIGINT AS stated_line, {kept} FROM (SELECT *{shared} {rows}))
SELECT COLUMNS(lambda name: NOT starts_with(name, 'cell_')), hash({group_key},
    -- A row of totals has no date, and may say what it is in any column.
    CASE WHEN {has_a_date} THEN NULL
        WHEN regexp_matches(coalesce({first_cell}), {total}) THEN coalesce({first_cell}) END) AS group_id
FROM read
