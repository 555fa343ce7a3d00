-- A line is: stamp ue ESTIMATE ct CPU_TIME fe OPERATIONS nm NAME et ELAPSED es EXIT_STATUS
CREATE OR REPLACE TEMP TABLE {table} AS
SELECT {name} AS name, stamp AS finished_at, et AS elapsed_s, ct AS cpu_s, fe AS flops_estimate,
    es AS exit_code
FROM read_csv(?, delim = ' ', quote = '', escape = '', header = false, auto_detect = false,
    compression = 'none', hive_partitioning = false, columns = {{
        'stamp': 'DOUBLE', 'k1': 'VARCHAR', 'ue': 'VARCHAR', 'k2': 'VARCHAR', 'ct': 'DOUBLE',
        'k3': 'VARCHAR', 'fe': 'DOUBLE', 'k4': 'VARCHAR', 'nm': 'VARCHAR', 'k5': 'VARCHAR',
        'et': 'DOUBLE', 'k6': 'VARCHAR', 'es': 'INTEGER'}})
-- A rewritten log has been checked already. In any other, a line that fails here sends the whole
-- log to be rewritten, which says what is wrong with it.
WHERE {is_rewritten} OR (
    k1 = 'ue' AND k2 = 'ct' AND k3 = 'fe' AND k4 = 'nm' AND k5 = 'et' AND k6 = 'es' AND es = 0
    AND stamp BETWEEN {limits.EARLIEST} AND {limits.LATEST} - 1 AND ue IS NOT NULL
    AND ct BETWEEN 0 AND {limits.SECONDS} AND et BETWEEN 0 AND {limits.SECONDS}
    AND fe BETWEEN 0 AND 1e40 AND strlen(nm) <= 512 AND NOT contains(nm, chr(0)))
