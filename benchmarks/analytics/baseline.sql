-- DuckDB at its best: these replace the statements of the same name in tests/spark_export/reference.sql
-- that are written to be plainly right, where that makes them slow on a large log.

-- One narrow hash aggregate finds the first arrivals, where the reference sorts.
CREATE TABLE deliveries AS
WITH firsts AS (
    SELECT entry, member, arg_min(struct_pack(session, path, time), plus(time, -clock_offset_s)) AS d
    FROM log_deliveries JOIN clocks USING (team, session) GROUP BY entry, member
)
SELECT e.team, exercise, c.session, f.member, c.member_name, object, object_name, type,
       plus(d.time, -clock_offset_s) AS time, d.time AS raw_time, c.uncertainty_s + e.uncertainty_s AS uncertainty_s,
       entry, e.member AS author, e.time AS written, d.path,
       greatest(0, 1000 * secs(e.time, plus(d.time, -clock_offset_s))) AS latency_ms
FROM firsts f JOIN entries e USING (entry) JOIN clocks c ON c.session = d.session WHERE f.member <> e.member;

-- As in the pipeline, duplicates are found a block at a time, and samples are never copied.
CREATE TABLE blocks AS
WITH blocks AS (
    SELECT object, session, epoch_us(published) // 60000000 AS minute, filename, min(sequence) AS a, max(sequence) AS b,
           bit_xor(hash(sequence, time, repeat)) AS fingerprint,
           min(epoch_us(published) - epoch_us(time)) FILTER (NOT relative AND sequence > 0) / 1e6 AS lag_s
    FROM log_samples GROUP BY ALL
), kept AS (
    SELECT *, coalesce(a <= lag(b) OVER (PARTITION BY object, session, minute ORDER BY a, b), false) AS touch
    FROM (SELECT DISTINCT ON (object, session, minute, fingerprint) * FROM blocks)
)
SELECT row_number() OVER ()::INT AS block, team, exercise, object, session, minute, filename,
       bool_or(touch) OVER (PARTITION BY object, session, minute) AS overlap,
       coalesce(bool_or(abs(lag_s) <= least(5, abs(lag_s - clock_offset_s) + 0.25)) OVER (PARTITION BY object, session), false)::INT
         * round(clock_offset_s * 1e6)::BIGINT AS fast_us
FROM kept JOIN clocks USING (session) JOIN exercises USING (team)
WHERE to_timestamp(minute * 60 - clock_offset_s) >= since AND to_timestamp(minute * 60 - clock_offset_s) < until;
CREATE VIEW sample_rows AS SELECT *, epoch_us(published) // 60000000 AS minute FROM log_samples;
CREATE VIEW samples AS
SELECT block, sequence, relative, readings, epoch_us(time) - if(relative, 0, fast_us) AS us FROM (
    SELECT block, sequence, relative, readings, time, fast_us
    FROM sample_rows JOIN (FROM blocks WHERE NOT overlap) USING (object, session, minute, filename)
    UNION ALL SELECT DISTINCT ON (object, session, sequence, time, repeat) block, sequence, relative, readings, time, fast_us
    FROM sample_rows JOIN (FROM blocks WHERE overlap) USING (object, session, minute, filename)
);
CREATE MACRO moment(us) AS make_timestamptz(us);

-- Both passes over the samples group by a block's number, and take its long ids afterwards.
CREATE TABLE sample_seconds AS
WITH partial AS (
    SELECT block, floor(us / 1e6)::BIGINT AS second, bool_or(relative) AS relative, count(*) AS samples,
           min(us) AS first, max(us) AS last, min(sequence) AS a, max(sequence) AS b,
           max(fix) AS fix, arg_max(lat, fix) AS lat, arg_max(lon, fix) AS lon
    FROM (SELECT *, readings['lat'] AS lat, readings['lon'] AS lon, if(abs(lat) <= 90 AND abs(lon) <= 180, us, NULL) AS fix
          FROM samples) GROUP BY ALL
)
SELECT team, exercise, object, session, bool_or(relative) AS relative, sum(samples)::BIGINT AS samples,
       moment(min(first)) AS first, moment(max(last)) AS last, min(a) AS a, max(b) AS b,
       arg_max(lat, fix) AS lat, arg_max(lon, fix) AS lon
FROM partial JOIN blocks USING (block) GROUP BY team, exercise, object, session, second;

CREATE TABLE channels AS
WITH partial AS (
    SELECT block, channel, top, count(*) AS n, bool_or(relative) AS relative, min(us) AS a, max(us) AS b,
           min(value) AS low, avg(value) AS m, max(value) AS high, var_pop(value) AS v, sum((value > top)::INT) AS above
    FROM (SELECT block, relative, us, unnest(map_keys(readings)) AS channel, unnest(map_values(readings)) AS value
          FROM samples) LEFT JOIN limits USING (channel) GROUP BY ALL
), centred AS (
    SELECT *, sum(m * n) OVER w / sum(n) OVER w AS overall FROM partial JOIN blocks USING (block)
    WINDOW w AS (PARTITION BY exercise, object, channel)
)
SELECT team, exercise, object, channel, session, top, sum(n)::BIGINT AS samples, bool_or(relative) AS relative,
       moment(min(a)) AS first, moment(max(b)) AS last, min(low) AS min, max(overall) AS mean, max(high) AS max,
       sqrt(sum(n * (v + (m - overall) ** 2)) / sum(n)) AS stddev, sum(above) AS above
FROM centred GROUP BY team, exercise, object, channel, top, ROLLUP (session);
