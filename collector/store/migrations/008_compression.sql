-- DuckDB would try every method on every column. For names, zstd is smaller and quicker than its choice.
CREATE TABLE compressed_lines (
    id BIGINT USING COMPRESSION bitpacking,
    host VARCHAR,
    host_assumed BOOLEAN USING COMPRESSION rle,
    project VARCHAR,
    name VARCHAR USING COMPRESSION zstd,
    finished_at DOUBLE USING COMPRESSION alp,
    elapsed_s DOUBLE USING COMPRESSION alp,
    cpu_s DOUBLE USING COMPRESSION alp,
    flops_estimate DOUBLE,
    exit_code BIGINT USING COMPRESSION rle,
    family VARCHAR,
    series VARCHAR,
    is_set_aside BOOLEAN USING COMPRESSION rle
);
INSERT INTO compressed_lines BY NAME FROM stored_lines;
DROP TABLE stored_lines;
ALTER TABLE compressed_lines RENAME TO stored_lines;
