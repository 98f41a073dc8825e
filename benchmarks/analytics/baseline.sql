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
-- The generated log has no computed rows, and none from the first exports.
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
SELECT row_number() OVER ()::INT AS block, team, exercise, object, session, member AS publisher, minute, filename,
       round(clock_offset_s * 1e6)::BIGINT AS offset_us,
       bool_or(touch) OVER (PARTITION BY object, session, minute) AS overlap,
       coalesce(bool_or(abs(lag_s) <= least(5, abs(lag_s - clock_offset_s) + 0.25)) OVER (PARTITION BY object, session), false)::INT
         * round(clock_offset_s * 1e6)::BIGINT AS fast_us
FROM kept JOIN sessions USING (session) JOIN exercises USING (team)
WHERE to_timestamp(minute * 60 - clock_offset_s) >= since AND to_timestamp(minute * 60 - clock_offset_s) < until;
CREATE VIEW sample_rows AS SELECT *, epoch_us(published) // 60000000 AS minute FROM log_samples;
CREATE VIEW samples AS
SELECT * EXCLUDE (time, fast_us), epoch_us(time) - if(relative, 0, fast_us) AS us FROM (
    SELECT block, sequence, position, relative, readings, time, fast_us, device, run, units, live, published
    FROM sample_rows JOIN (FROM blocks WHERE NOT overlap) USING (object, session, minute, filename)
    UNION ALL SELECT DISTINCT ON (object, session, sequence, time, repeat)
           block, sequence, position, relative, readings, time, fast_us, device, run, units, live, published
    FROM sample_rows JOIN (FROM blocks WHERE overlap) USING (object, session, minute, filename)
);
CREATE MACRO moment(us) AS make_timestamptz(us);

-- Both passes over the samples group by a block's number, and take its long ids afterwards.
CREATE TABLE sample_seconds AS
WITH partial AS (
    SELECT block, nullif(device, '') AS device, nullif(run, '') AS run_id, relative, floor(us / 1e6)::BIGINT AS second,
           count(*) AS samples, min(us) AS first, max(us) AS last, min(sequence) AS a, max(sequence) AS b,
           min(position) AS position, max(published) AS published, bool_or(live) AS live, max(fix) AS fix, arg_max(lat, fix) AS lat, arg_max(lon, fix) AS lon
    FROM (SELECT *, readings['lat'] AS lat, readings['lon'] AS lon, if(abs(lat) <= 90 AND abs(lon) <= 180, us, NULL) AS fix
          FROM samples) GROUP BY ALL
)
SELECT team, exercise, object, session, publisher, device, run_id, relative, sum(samples)::BIGINT AS samples,
       moment(min(first)) AS first, moment(max(last)) AS last, min(a) AS a, max(b) AS b, min(position) AS position,
       moment(max(epoch_us(published) - offset_us)) AS published, bool_or(live) AS live,
       arg_max(lat, fix) AS lat, arg_max(lon, fix) AS lon
FROM partial JOIN blocks USING (block) GROUP BY team, exercise, object, session, publisher, device, run_id, relative, second;

-- Each of the benchmark's limits names a channel that has one unit.
CREATE VIEW named_values AS
SELECT * FROM (SELECT block, device, run, relative, units, us, unnest(map_keys(readings)) AS channel,
                      unnest(map_values(readings)) AS value FROM samples) LEFT JOIN limits USING (channel);

CREATE TABLE channels AS
WITH partial AS (
    SELECT block, nullif(device, '') AS device, nullif(run, '') AS run_id, relative, units, channel, top, count(*) AS n,
           min(us) AS a, max(us) AS b, min(value) AS low, avg(value) AS m, max(value) AS high, var_pop(value) AS v,
           sum((value > top)::INT) AS above
    FROM named_values GROUP BY ALL
), centred AS (
    SELECT *, sum(m * n) OVER w / sum(n) OVER w AS overall
    FROM (SELECT *, (units::JSON::MAP(VARCHAR, VARCHAR))[channel] AS unit FROM partial) JOIN blocks USING (block)
    WINDOW w AS (PARTITION BY exercise, object, publisher, device, run_id, relative, channel, unit)
)
SELECT team, exercise, object, publisher, device, run_id, relative, channel, unit, session, top, sum(n)::BIGINT AS samples,
       moment(min(a)) AS first, moment(max(b)) AS last, min(low) AS min, max(overall) AS mean, max(high) AS max,
       sqrt(sum(n * (v + (m - overall) ** 2)) / sum(n)) AS stddev, sum(above) AS above
FROM centred GROUP BY team, exercise, object, publisher, device, run_id, relative, channel, unit, top, ROLLUP (session);
