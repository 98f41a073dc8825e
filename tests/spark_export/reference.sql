-- Every table of the review, computed by DuckDB from the views log_*, to check Spark's against.
-- It follows docs/analytics.md, and takes another route than the pipeline wherever there is one.
-- The table `limits(channel, top)` is given.

CREATE MACRO secs(a, b) AS (epoch_us(b) - epoch_us(a)) / 1e6;
CREATE MACRO plus(t, s) AS t + to_microseconds(round(s * 1e6)::BIGINT);
CREATE MACRO righted(t, fast, step) AS plus(t, -(fast + coalesce(step, 0)));

CREATE TABLE names AS
SELECT team, kind, id,
       CASE WHEN kind = 'member' AND count(*) OVER (PARTITION BY team, kind, name) > 1
            THEN name || ' (' || id[:4] || ')' ELSE name END AS name, type, units, former
FROM (SELECT DISTINCT ON (team, kind, id) * FROM log_names ORDER BY time DESC);

CREATE VIEW things AS
SELECT team, id AS object, name AS object_name, type FROM names WHERE kind = 'object';

CREATE TABLE links AS
SELECT team, session, member, other_session, count(*) AS readings,
       1000 * avg(rtt_s) AS mean_rtt_ms, avg(loss) AS mean_loss, max(loss) AS worst_loss,
       first(offset_s ORDER BY rtt_s, offset_s) FILTER (offset_s IS NOT NULL) AS offset_s,
       min(rtt_s) FILTER (offset_s IS NOT NULL) / 2
         + greatest(0, max(offset_s - rtt_s / 2) - min(offset_s + rtt_s / 2)) AS uncertainty_s
FROM (SELECT DISTINCT * EXCLUDE (step_s) REPLACE (offset_s - coalesce(step_s, 0) AS offset_s) FROM log_links) GROUP BY ALL;

CREATE TABLE launches AS
WITH mentions AS (
    SELECT team, session, member, righted(time, 0, step_s) AS time, step_s, clock FROM log_entries
    UNION ALL SELECT team, session, member, righted(time, 0, step_s), step_s, NULL FROM log_presence
    UNION ALL SELECT team, other_session, other_member, NULL, NULL, NULL FROM log_presence
    WHERE other_session IS NOT NULL AND other_member IS NOT NULL
), spans AS (
    SELECT team, session, member, min(time) AS raw_start, max(time) AS raw_end,
           coalesce(arg_max(step_s, time), 0) AS clock_step_s, max(clock) AS last_clock,
           min(clock) FILTER (step_s <> 0) AS stepped_clock
    FROM mentions GROUP BY ALL
), pages AS (
    SELECT session, count(DISTINCT sequence) < max(sequence) AS holes
    FROM log_entries WHERE object IS NULL GROUP BY ALL
)
SELECT spans.*, if(former IS NULL, name, format('{} (formerly {})', name, former)) AS member_name, type AS role,
       CASE WHEN holes THEN 'has holes'
            WHEN session IN (SELECT session FROM log_presence WHERE event = 'stop') THEN 'complete'
            WHEN session IN (SELECT id FROM names WHERE type = 'running') THEN 'running'
            WHEN holes IS NULL THEN 'missing' ELSE 'cut short' END AS log
FROM spans LEFT JOIN pages USING (session) JOIN names ON id = member AND names.team = spans.team;

CREATE TABLE sessions AS
WITH edges AS (
    SELECT session AS a, other_session AS b, offset_s AS ahead, uncertainty_s AS doubt FROM links
    WHERE offset_s IS NOT NULL
), met AS (
    SELECT a, b, ahead, doubt, member, role, clock_step_s, coalesce(secs(raw_start, raw_end), 0) AS lasted
    FROM (FROM edges UNION SELECT b, a, -ahead, doubt FROM edges
          UNION SELECT a, a, 0, 0 FROM edges UNION SELECT b, b, 0, 0 FROM edges)
    JOIN launches ON session = b
), views AS (
    SELECT a AS b, count(DISTINCT member) AS known, -median(ahead + clock_step_s) AS fast
    FROM (SELECT DISTINCT ON (a, member) * FROM met ORDER BY doubt, ahead + clock_step_s), range(6) AS votes(n)
    WHERE (n < 4 OR role = 'owner') AND (n % 2 = 0 OR clock_step_s = 0) GROUP BY a
), measured AS (
    SELECT DISTINCT ON (a) a AS session, fast - ahead AS fast, doubt
    FROM met JOIN views USING (b) ORDER BY known DESC, lasted DESC, b DESC, doubt, ahead DESC
), laptops AS (
    SELECT session, median(was) AS usual, max(doubt) + max(was) - min(was) AS spread
    FROM (SELECT me.session, doubt, CASE WHEN me.clock_step_s = 0 AND me.last_clock < l.stepped_clock THEN fast
                                         ELSE fast + l.clock_step_s END AS was
          FROM measured JOIN launches l USING (session) JOIN launches me USING (team, member)) GROUP BY ALL
)
SELECT team, session, member, member_name, coalesce(fast, coalesce(usual, 0) - clock_step_s) AS clock_offset_s, clock_step_s,
       plus(raw_start, -clock_offset_s) AS start, plus(raw_end, -clock_offset_s) AS "end",
       secs(raw_start, raw_end) AS duration_s, raw_start, coalesce(doubt, spread) AS uncertainty_s,
       CASE WHEN fast IS NOT NULL THEN 'measured' WHEN usual IS NOT NULL THEN 'same laptop'
            ELSE 'unchecked' END AS clock_basis, log
FROM launches LEFT JOIN measured USING (session) LEFT JOIN laptops USING (session);

CREATE VIEW clocks AS SELECT team, session, member_name, clock_offset_s, uncertainty_s FROM sessions;

CREATE TABLE exercises AS
WITH hours AS (
    SELECT team, min(t) AS a, max(t) AS b
    FROM (SELECT team, righted(time, clock_offset_s, step_s) AS t FROM log_actions JOIN clocks USING (team, session)
          WHERE NOT automatic)
    GROUP BY team, epoch_us(t) // 3600000000
), openings AS (
    SELECT team, a AS start, row_number() OVER (PARTITION BY team ORDER BY a) AS exercise FROM hours h
    WHERE NOT EXISTS (FROM hours e WHERE e.team = h.team AND e.a < h.a AND secs(e.b, h.a) <= 4 * 3600)
), spans AS (
    SELECT hours.team, exercise, start, max(b) AS "end"
    FROM hours ASOF JOIN openings ON hours.team = openings.team AND a >= start GROUP BY ALL
)
SELECT spans.*, name AS team_name,
       CASE exercise WHEN 1 THEN TIMESTAMPTZ '1583-01-01 00:00:00Z' ELSE start - INTERVAL 2 HOURS END AS since,
       lead(start - INTERVAL 2 HOURS, 1, TIMESTAMPTZ '9999-01-01 00:00:00Z')
         OVER (PARTITION BY spans.team ORDER BY exercise) AS until
FROM spans JOIN names ON id = spans.team;

CREATE MACRO placed(events) AS TABLE
SELECT e.*, x.exercise, object_name, type
FROM (SELECT * EXCLUDE (time, clock_offset_s, step_s, schema_version, member_name, name_then), time AS raw_time,
             coalesce(name_then, member_name) AS member_name, member_name AS known_as,
             righted(time, clock_offset_s, step_s) AS time
      FROM query_table(events) JOIN clocks USING (team, session)) e
JOIN things USING (team, object)
JOIN exercises x ON e.team = x.team AND e.time >= since AND e.time < until;

CREATE VIEW entries_once AS
SELECT * EXCLUDE (member_name), min(member_name) AS name_then FROM log_entries WHERE object IS NOT NULL GROUP BY ALL;
CREATE TABLE entries AS SELECT * EXCLUDE (known_as) FROM placed(entries_once);
CREATE VIEW actions_once AS
SELECT * EXCLUDE (details, member_name), max(details) AS details, min(member_name) AS name_then FROM log_actions GROUP BY ALL;
CREATE TABLE actions AS FROM placed(actions_once);

CREATE TABLE deliveries AS
SELECT e.team, exercise, d.session, d.member, d.member_name, object, object_name, type, d.time,
       d.raw_time, d.uncertainty_s + e.uncertainty_s AS uncertainty_s, entry, e.member AS author,
       e.time AS written, path, greatest(0, 1000 * secs(e.time, d.time)) AS latency_ms
FROM (SELECT entry, member, session, member_name, uncertainty_s, path, time AS raw_time,
             righted(time, clock_offset_s, step_s) AS time
      FROM log_deliveries JOIN clocks USING (team, session)
      QUALIFY row_number() OVER (PARTITION BY entry, member ORDER BY righted(log_deliveries.time, clock_offset_s, step_s), session) = 1) d
JOIN entries e USING (entry) WHERE d.member <> e.member;

CREATE VIEW editions AS SELECT object, edition, max(time) AS exported FROM log_holdings GROUP BY ALL;

CREATE TABLE samples AS
WITH once AS (
    SELECT DISTINCT ON (object, session, edition, sequence, time, repeat) * REPLACE (coalesce(step_s, 0) AS step_s) FROM log_samples
    ORDER BY pseudonyms IS true, pseudonyms IS NULL
), timers AS (
    SELECT object, session, step_s,
           bool_or(NOT relative AND sequence > 0 AND abs(secs(time, published)) <= least(5, abs(secs(time, published) - clock_offset_s - step_s) + 0.25)) AS stamped
    FROM once JOIN clocks USING (team, session) GROUP BY object, session, step_s
), dated AS (
    SELECT *, if(sequence > 0, clock_offset_s + step_s, 0) AS fast_s FROM once JOIN clocks USING (team, session)
)
SELECT team, exercise, object, session, sequence, position, relative, readings, units,
       if(sequence > 0, member, NULL) AS publisher, nullif(device, '') AS device, coalesce(live, stamped) AS live,
       CASE WHEN run <> '' THEN run WHEN relative THEN session END AS run_id, plus(published, -fast_s) AS published,
       if(stamped AND NOT relative, plus(time, -fast_s), time) AS time
FROM dated JOIN timers USING (object, session, step_s) JOIN exercises USING (team) LEFT JOIN editions USING (object, edition)
WHERE plus(date_trunc('minute', dated.published), -fast_s) >= since
  AND plus(date_trunc('minute', dated.published), -fast_s) < until
QUALIFY sequence > 0 OR exported IS NOT DISTINCT FROM max(exported) OVER (PARTITION BY exercise, object);

CREATE VIEW deeds AS SELECT * REPLACE (known_as AS member_name) FROM actions WHERE NOT automatic;

CREATE TABLE activity AS
SELECT team, exercise, object, object_name, type, member, member_name, action, automatic,
       sum(count)::BIGINT AS count, sum(amount) AS amount, min(time) AS first, max(time) AS last
FROM actions GROUP BY ALL;

CREATE TABLE participation AS
WITH did AS (
    SELECT team, exercise, member, member_name, sum(count)::BIGINT AS n, count(DISTINCT object) AS things,
           count(DISTINCT epoch_us(time) // 60000000) AS minutes FROM deeds GROUP BY ALL
), came AS (
    SELECT DISTINCT team, exercise, member, member_name FROM sessions s JOIN exercises x USING (team)
    WHERE s.start <= x."end" AND s."end" >= x.start
)
SELECT team, exercise, member, member_name, coalesce(n, 0) AS actions, coalesce(things, 0) AS objects,
       coalesce(minutes, 0) AS active_minutes,
       coalesce(n, 0) / sum(n) OVER (PARTITION BY team, exercise) AS share
FROM came FULL JOIN did USING (team, exercise, member, member_name);

CREATE TABLE collaboration AS
WITH there AS (
    SELECT DISTINCT team, exercise, object, epoch_us(time) // 300000000 AS slot, member, member_name FROM deeds
)
SELECT team, exercise, a.member, a.member_name, b.member AS other_member, b.member_name AS other_name,
       count(*) AS occasions, count(DISTINCT object) AS objects
FROM there a JOIN there b USING (team, exercise, object, slot) WHERE a.member < b.member GROUP BY ALL;

CREATE TABLE timeline AS
SELECT team, exercise, member, member_name, width_s,
       plus(start, (epoch_us(time) - epoch_us(start)) // (width_s * 1000000) * width_s) AS time,
       sum(count)::BIGINT AS actions
FROM deeds JOIN (SELECT team, exercise, start, floor(secs(start, "end") / 120)::BIGINT + 1 AS width_s FROM exercises)
USING (team, exercise) GROUP BY ALL;

CREATE TABLE responses AS
WITH prompts AS (
    SELECT DISTINCT ON (team, exercise, id, object) * FROM actions WHERE id IS NOT NULL ORDER BY time, entry, position
), answers AS (
    SELECT a, (SELECT max(exercise) FROM prompts q WHERE q.team = a.team AND q.id = a.re AND q.exercise <= a.exercise) AS asked_in
    FROM (FROM actions WHERE re IS NOT NULL) a
), linked AS (
    SELECT DISTINCT ON (p.entry, p.position, a.action) p AS prompt, a AS answer
    FROM prompts p JOIN answers ON a.team = p.team AND a.re = p.id AND asked_in = p.exercise
    WHERE (a.object = p.object
           OR (SELECT count(*) FROM prompts q WHERE q.team = p.team AND q.id = p.id AND q.exercise = p.exercise) = 1)
      AND (p.action <> 'message' OR a.member <> p.member)
    ORDER BY a.time, a.member
), said AS (
    SELECT m, team, exercise, object,
           row_number() OVER (PARTITION BY team, exercise, object ORDER BY clock, time, entry, position) AS turn
    FROM actions m WHERE action = 'message'
), pairs AS (
    SELECT *, false AS guessed FROM linked
    UNION ALL SELECT p, NULL, false FROM prompts p WHERE action <> 'message' AND NOT automatic
        AND NOT EXISTS (FROM linked WHERE prompt.entry = p.entry AND prompt.position = p.position)
    UNION ALL SELECT p.m, a.m, true FROM said p JOIN said a USING (team, exercise, object)
        WHERE a.turn = p.turn + 1 AND a.m.re IS NULL AND a.m.member <> p.m.member AND secs(p.m.time, a.m.time) <= 600
        AND NOT EXISTS (FROM linked WHERE prompt.entry = p.m.entry AND prompt.position = p.m.position AND answer.action = 'message')
)
SELECT prompt.team, prompt.exercise, prompt.object, prompt.object_name, prompt.type, prompt.member,
       prompt.member_name, prompt.action, prompt.id, prompt.time, prompt.entry, prompt.position,
       guessed, answer.automatic, answer.member AS responder,
       answer.member_name AS responder_name, answer.action AS response, answer.time AS response_time,
       CASE WHEN answer.time IS NOT NULL THEN greatest(0, secs(prompt.time, answer.time)) END AS response_s
FROM pairs;

CREATE TABLE alerts AS
WITH steps AS (
    SELECT object, re AS id, member, action[7:] AS step, min(amount) AS s FROM actions WHERE re IS NOT NULL GROUP BY ALL
)
SELECT team, exercise, object, object_name, type, a.member, member_name, id, time, automatic, amount AS severity,
       count(*) FILTER (step = 'received') AS received, count(*) FILTER (step = 'acknowledged') AS acknowledged,
       min(s) FILTER (step = 'acknowledged') AS first_acknowledged_s, max(s) FILTER (step = 'acknowledged') AS last_acknowledged_s,
       min(s) FILTER (step = 'escalated') AS escalated_s, min(s) FILTER (step = 'closed') AS closed_s
FROM (SELECT DISTINCT ON (object, id) * FROM actions WHERE action = 'alert sent' AND re IS NULL ORDER BY time, entry, position) a
LEFT JOIN steps USING (object, id) GROUP BY ALL;

CREATE TABLE claims AS
SELECT DISTINCT ON (c.entry, c.position)
       c.team, c.exercise, c.object, c.object_name, c.type, c.member, c.member_name, c.id, c.time,
       CASE WHEN outcome = 'failed' AND e.action IS NOT NULL THEN 'won' ELSE outcome END AS outcome,
       e.action AS ending, CASE WHEN e.time < c.time THEN 0 ELSE secs(c.time, e.time) END AS held_s
FROM actions c
JOIN (VALUES ('claim', 'won'), ('claim lost', 'lost'), ('claim failed', 'failed'), ('seize', 'seized'), ('takeover', 'takeover'))
     words(action, outcome) USING (action)
LEFT JOIN (FROM actions WHERE action IN ('finish', 'release', 'seize')) e ON e.object = c.object AND e.re = c.id
ORDER BY e.time, e.action;

CREATE VIEW timed AS SELECT *, floor(latency_ms * 10 + 0.5) / 10 AS ms FROM deliveries;
CREATE TABLE latency AS
SELECT team, exercise, member, member_name, path, count(*) AS deliveries, median(ms) AS median_ms,
       quantile_cont(ms, 0.95) AS p95_ms, quantile_cont(ms, 0.99) AS p99_ms, max(ms) AS max_ms
FROM timed GROUP BY ALL;

-- By brute force: at every moment that anything changed, ask each teammate what they see.
CREATE TABLE outages AS
WITH seen AS (
    SELECT DISTINCT team, p.member, session, other_member, other_session, event,
           righted(p.time, clock_offset_s, step_s) AS time, "end" AS closed
    FROM log_presence p JOIN sessions USING (team, session)
    WHERE event IN ('up', 'down', 'left', 'slept') AND other_member <> p.member
), states AS (
    SELECT *, coalesce(lead(time) OVER (PARTITION BY session, other_session ORDER BY time), closed) AS lasts FROM seen
), moments AS (
    SELECT team, other_member, time AS t, event AS why, other_session AS which FROM seen
    UNION SELECT team, other_member, closed, 'void', NULL FROM seen
), opinions AS (
    SELECT m.*, s.member, bool_or(s.event = 'up') AS sees FROM moments m LEFT JOIN states s
    ON s.team = m.team AND s.other_member = m.other_member AND s.time <= t AND t < lasts AND s.event <> 'slept' GROUP BY ALL
), verdicts AS (
    SELECT team, other_member, t, why, which, count(*) FILTER (NOT sees) > count(*) FILTER (sees) AS away
    FROM opinions GROUP BY ALL
), openings AS (
    FROM verdicts QUALIFY away AND NOT lag(away, 1, false) OVER (PARTITION BY team, other_member ORDER BY t)
), spans AS (
    SELECT o.team, exercise, o.other_member AS member, member_name, o.t AS start, o.why,
           c.t < until AND c.t <= greatest(o.t, x."end") + INTERVAL 1 HOUR AS soon,
           CASE WHEN soon THEN c.t ELSE x."end" END AS "end",
           c.why = 'up' AND soon AS returned, c.which <> o.which AS anew
    FROM openings o ASOF JOIN (FROM verdicts WHERE NOT away) c
         ON c.team = o.team AND c.other_member = o.other_member AND o.t < c.t
    JOIN exercises x ON x.team = o.team AND o.t >= since AND o.t < until
    JOIN sessions ON session = o.which
)
SELECT team, exercise, member, member_name, start, "end", returned, secs(start, "end") AS duration_s,
       CASE WHEN why = 'left' THEN 'left' WHEN returned AND anew THEN 'restarted' ELSE 'cut off' END AS cause
FROM spans WHERE (soon OR start < "end") AND duration_s >= CASE WHEN why = 'down' THEN 1 WHEN why = 'left' AND returned THEN 10 END;

CREATE TABLE missed AS
WITH owed AS (
    SELECT team, exercise, o.member, o.member_name, start, "end", object, object_name, type, entry, e.actions
    FROM (SELECT *, greatest(plus(start, -10), lag("end") OVER (PARTITION BY team, member ORDER BY start)) AS opened
          FROM outages) o
    JOIN entries e USING (team, exercise) WHERE e.member <> o.member AND time >= opened AND time < "end"
)
SELECT owed.* EXCLUDE (entry, actions), count(*) AS entries, sum(actions)::BIGINT AS actions,
       count(*) - count(time) AS never_arrived, max(time) AS caught_up
FROM owed LEFT JOIN deliveries d USING (entry, member)
WHERE time IS NULL OR (time >= start AND (path = 'catch-up' OR latency_ms > 1000)) GROUP BY ALL;

CREATE TABLE sample_seconds AS
WITH shaped AS (
    SELECT *, {first_us: epoch_us(min(time) OVER w), last_us: epoch_us(max(time) OVER w), samples: count(*) OVER w,
               channels: map_keys(readings)} AS shape
    FROM samples
    WINDOW w AS (PARTITION BY exercise, object, session, publisher, device, run_id, relative, floor(epoch_us(time) / 1e6), map_keys(readings))
)
SELECT team, exercise, object, session, publisher, device, run_id, relative, count(*) AS samples,
       min(time) AS first, max(time) AS last, min(sequence) AS a, max(sequence) AS b,
       min(position) AS position, max(published) AS published, bool_or(live) AS live, list_sort(list(DISTINCT shape)) AS shapes,
       arg_max(readings['lat'], time) FILTER (fixed) AS lat, arg_max(readings['lon'], time) FILTER (fixed) AS lon
FROM (SELECT *, abs(readings['lat']) <= 90 AND abs(readings['lon']) <= 180 AS fixed FROM shaped)
GROUP BY team, exercise, object, session, publisher, device, run_id, relative, floor(epoch_us(time) / 1e6);

-- Keys that may be null, as one value that joins.
CREATE MACRO key(a, b, c, d, e, f) AS hash(a, b, coalesce(c, ''), coalesce(d, ''), coalesce(e::VARCHAR, ''), f);

CREATE TABLE feed_seconds AS
WITH held AS (
    SELECT DISTINCT object, session, unnest(range(a, b + 1)) AS n FROM sample_seconds
), lost AS (
    SELECT object, session, n - 1 - lag(n, 1, 0) OVER (PARTITION BY object, session ORDER BY n) AS hole, n FROM held
    QUALIFY hole > 0
), paced AS (
    SELECT *, lead(first) OVER w AS next, lead(a) OVER w AS next_a,
           min((published, a, position)) OVER (PARTITION BY exercise, object, publisher, device, run_id) AS began
    FROM sample_seconds WINDOW w AS (PARTITION BY exercise, object, session, device, run_id, relative ORDER BY first)
)
SELECT p.* EXCLUDE (a, b, position, next_a, began), if(publisher IS NULL, NULL, member_name) AS publisher_name,
       (SELECT coalesce(sum(hole), 0)::BIGINT FROM lost l WHERE l.object = p.object AND l.session = p.session AND n > a AND n <= next_a) AS skipped,
       bool_or(EXISTS (FROM lost l WHERE l.object = p.object AND l.session = p.session AND n = a)) OVER (PARTITION BY exercise, object) AS holes,
       CASE WHEN run_id IS NOT NULL THEN dense_rank() OVER (PARTITION BY exercise, object, publisher, device ORDER BY run_id IS NULL, began, run_id) END AS run,
       coalesce(median(secs(first, next) / samples) OVER (PARTITION BY exercise, object, session, device, run_id, relative),
                secs(first, last) / nullif(samples - 1, 0)) AS step_s
FROM paced p JOIN clocks USING (team, session);

CREATE TABLE missing_samples AS
WITH marks AS (
    SELECT team, exercise, object, time, "end",
           CASE WHEN lack = 'trimmed' AND EXISTS (FROM feed_seconds s WHERE s.object = h.object AND s.exercise < x.exercise)
                THEN NULL ELSE lack END AS lack
    FROM log_holdings h JOIN exercises x USING (team)
    WHERE EXISTS (FROM entries e WHERE e.object = h.object AND e.exercise <= x.exercise)
)
SELECT DISTINCT ON (exercise, object) team, exercise, object, object_name, type, reason FROM (
    SELECT team, exercise, object, lack AS reason, time FROM marks m WHERE lack IS NOT NULL AND NOT EXISTS (
        FROM marks w WHERE w.object = m.object AND w.exercise = m.exercise AND w.lack IS NULL AND w.time >= least(m.time, m."end"))
    UNION ALL SELECT team, exercise, object, 'holes', NULL FROM feed_seconds WHERE holes
) JOIN things USING (team, object) ORDER BY time DESC;

CREATE MACRO is_partial(x, o) AS EXISTS (FROM missing_samples m WHERE m.exercise = x AND m.object = o);
CREATE MACRO unit_of(given, named, channel) AS
nullif(CASE WHEN given IS NULL THEN named[channel] ELSE (given::JSON::MAP(VARCHAR, VARCHAR))[channel] END, '');

CREATE VIEW named_values AS
SELECT v.* EXCLUDE (units), unit_of(v.units, names.units, channel) AS unit
FROM (SELECT * EXCLUDE (readings), unnest(map_keys(readings)) AS channel, unnest(map_values(readings)) AS value FROM samples) v
JOIN names ON id = object;

CREATE MACRO tops(found) AS TABLE
SELECT u.channel, unit, coalesce(exact.top, bare.top) AS top
FROM (SELECT *, count(unit) OVER (PARTITION BY channel) AS units FROM (SELECT DISTINCT channel, unit FROM query_table(found))) u
LEFT JOIN limits exact ON exact.channel = u.channel || ' (' || unit || ')'
LEFT JOIN limits bare ON bare.channel = u.channel AND units < 2;

-- For each session, and with a null one for them all.
CREATE TABLE channels AS
SELECT team, exercise, object, publisher, device, run_id, relative, v.channel, v.unit, session, top, count(*) AS samples,
       min(time) AS first, max(time) AS last, min(value) AS min, avg(value) AS mean, max(value) AS max,
       stddev_pop(value) AS stddev, sum((value > top)::INT) AS above
FROM named_values v JOIN tops(named_values) t ON t.channel = v.channel AND t.unit IS NOT DISTINCT FROM v.unit
GROUP BY team, exercise, object, publisher, device, run_id, relative, v.channel, v.unit, top, ROLLUP (session);

CREATE TABLE feeds AS
WITH keyed AS (
    SELECT *, key(exercise, object, publisher, device, run_id, relative) AS series, coalesce(unit, '') AS measure FROM channels
), covered AS (
    SELECT series, channel, measure, session, publisher_name, run, c.samples AS n, above,
           sum(step_s * s.samples) AS seconds, bool_or(live) AS live
    FROM keyed c JOIN (SELECT *, key(exercise, object, publisher, device, run_id, relative) AS series FROM feed_seconds) s
    USING (series, session) WHERE s.last >= c.first AND s.first <= c.last GROUP BY ALL
), paces AS (
    SELECT series, channel, measure, publisher_name, run, bool_or(live) AS live,
           sum(n) FILTER (seconds IS NOT NULL) / nullif(sum(seconds), 0) AS rate_hz, sum(above / n * seconds) AS over_limit_s
    FROM covered GROUP BY ALL
), whole AS (
    SELECT *, secs(max(last) OVER (PARTITION BY series, channel), max(last) OVER (PARTITION BY series)) AS early
    FROM keyed JOIN paces USING (series, channel, measure) JOIN things USING (team, object) WHERE session IS NULL
)
SELECT * EXCLUDE (top, above, session, series, measure, run_id, early), top AS "limit", publisher IS NULL AS computed,
       is_partial(whole.exercise, whole.object) AS partial,
       CASE WHEN samples >= 5 AND early > greatest(1, 5 / rate_hz) THEN early END AS stopped_early_s
FROM whole;

CREATE TABLE feed_gaps AS
WITH stints AS (
    SELECT team, exercise, object, session, publisher, publisher_name, device, run, relative, min(first) AS a, max(last) AS b,
           key(exercise, object, publisher, device, run, relative) AS series, max(step_s) AS step_s,
           bool_or(live) AS live, min(published) AS began, max(published) AS heard, sum(samples) / count(DISTINCT published) AS at_once
    FROM feed_seconds WHERE publisher IS NOT NULL GROUP BY ALL
), silences AS (
    SELECT team, exercise, object, publisher, publisher_name, device, run, relative, step_s, last AS start, next AS "end",
           CASE skipped WHEN 0 THEN 'sensor' ELSE 'missing' END AS cause FROM feed_seconds WHERE publisher IS NOT NULL
    UNION ALL SELECT team, exercise, object, publisher, publisher_name, device, run, relative, step_s,
           (SELECT max(b) FROM stints e WHERE e.series = s.series AND (e.a, e.session) < (s.a, s.session)), a, 'publisher'
    FROM stints s
), finals AS (
    SELECT f.*, x."end" AS ended, s."end" AS quit, log, greatest(1, 5 * step_s, least(10, 2 * step_s * at_once)) AS usual,
           if(secs(heard, ended) > usual, ended, least(quit, until)) AS horizon
    FROM (SELECT DISTINCT ON (exercise, object, publisher, device) * FROM stints WHERE live ORDER BY heard DESC, b DESC, session) f
    JOIN exercises x USING (team, exercise) JOIN sessions s USING (session) WHERE step_s IS NOT NULL
), waits AS (
    SELECT key(exercise, object, publisher, device, run, relative) AS series, first, last, skipped, step_s,
           secs(last, lead(first) OVER (PARTITION BY series ORDER BY first, session)) AS wait_s
    FROM feed_seconds WHERE publisher IS NOT NULL
), heard AS (
    SELECT team, exercise, object, publisher, publisher_name, device, run, relative, channel, session, first,
           key(exercise, object, publisher, device, run, relative) AS series,
           count(*) AS n, min(time) AS a, max(time) AS start
    FROM (SELECT key(exercise, object, publisher, device, run_id, relative) AS sender, session, channel, time FROM named_values)
    JOIN (SELECT *, key(exercise, object, publisher, device, run_id, relative) AS sender FROM feed_seconds) s USING (sender, session)
    WHERE publisher IS NOT NULL AND time BETWEEN first AND last GROUP BY ALL
), lulls AS (
    SELECT *, greatest(1, 5 * median(secs(a, "end") / n) OVER (PARTITION BY series, channel)) AS most
    FROM (SELECT *, lead(a) OVER w AS "end", lead(first) OVER w AS back FROM heard
          WINDOW w AS (PARTITION BY series, channel ORDER BY first, session))
    QUALIFY secs(start, "end") > most
)
SELECT *, secs(start, "end") AS duration_s FROM (
    SELECT * EXCLUDE (step_s), true AS resumed FROM silences WHERE secs(start, "end") > greatest(1, 5 * step_s)
    UNION ALL BY NAME
    SELECT team, exercise, object, publisher, publisher_name, device, run, false AS relative, heard AS start, horizon AS "end",
           false AS resumed,
           CASE WHEN coalesce(reason, 'holes') NOT IN ('holes', 'trimmed') THEN 'unknown'
                WHEN quit >= ended OR secs(heard, quit) > greatest(usual, 10) THEN 'sensor'
                WHEN log = 'complete' THEN 'publisher' ELSE 'unknown' END AS cause
    FROM finals LEFT JOIN missing_samples USING (team, exercise, object)
    WHERE (secs(heard, ended) > usual OR secs(heard, horizon) > greatest(usual, 60)) AND NOT EXISTS (
        FROM actions r JOIN stints c ON c.object = r.re
        WHERE action = 'replaced' AND r.object = finals.object AND c.publisher = finals.publisher
          AND c.device IS NOT DISTINCT FROM finals.device AND abs(secs(finals.heard, c.began)) <= usual + 1)
    UNION ALL BY NAME
    SELECT team, exercise, object, publisher, publisher_name, device, run, relative, channel, start, "end", true AS resumed,
           if(sum(skipped) > 0, 'missing', 'channel') AS cause
    FROM lulls l JOIN waits w ON w.series = l.series AND w.first >= l.first AND w.first < back
    GROUP BY team, exercise, object, publisher, publisher_name, device, run, relative, channel, start, "end", most
    HAVING secs(start, "end") - sum(if(wait_s > greatest(1, 5 * step_s), wait_s, 0)) > most
    UNION ALL BY NAME
    SELECT team, exercise, object, 'network' AS cause, false AS relative, true AS resumed, start, "end", member, member_name
    FROM missed SEMI JOIN stints USING (team, exercise, object)
) JOIN things USING (team, object);

CREATE MACRO arc(p, q) AS 2 * 6371008.8 * asin(list_distance(p, q) / 2);
CREATE MACRO walk(track, stride) AS list_reduce(track, lambda was, fix: CASE WHEN arc(was.p, fix.p) <= stride THEN was
    ELSE {p: fix.p, t: fix.t, m: was.m + arc(was.p, fix.p), top: greatest(was.top, arc(was.p, fix.p) / nullif(fix.t - was.t, 0))} END);

CREATE TABLE distance AS
WITH points AS (
    SELECT *, epoch_us(last) / 1e6 AS t, lag(p) OVER w AS a, lead(p) OVER w AS b,
           least(arc(p, a) - 50 * secs(lag(last) OVER w, last), arc(p, b) - 50 * secs(last, lead(last) OVER w)) > 0
             AND least(arc(p, a), arc(p, b)) > 5 * arc(a, b) AS leap
    FROM (SELECT *, [cos(radians(lat)) * cos(radians(lon)), cos(radians(lat)) * sin(radians(lon)), sin(radians(lat))] AS p
          FROM feed_seconds WHERE lat IS NOT NULL)
    WINDOW w AS (PARTITION BY exercise, object, publisher, device, run, relative ORDER BY last, session)
), tracks AS (
    SELECT team, exercise, object, publisher, publisher_name, device, run, count(*) AS fixes, secs(min(last), max(last)) AS duration_s,
           list({p: p, t: t, m: 0::DOUBLE, top: 0::DOUBLE} ORDER BY last) AS track,
           median(sqrt((2 * p[1] - a[1] - b[1]) ** 2 + (2 * p[2] - a[2] - b[2]) ** 2 + (2 * p[3] - a[3] - b[3]) ** 2)) * 6371008.8 AS bend
    FROM points WHERE leap IS NOT true GROUP BY team, exercise, object, publisher, publisher_name, device, run, relative
), walked AS (
    SELECT *, walk(track, resolution_m) AS fine, walk(track, 5 * resolution_m) AS coarse
    FROM (SELECT *, if(fixes < 20, 15, least(100, greatest(15, 3 * bend))) AS resolution_m FROM tracks)
)
SELECT * EXCLUDE (track, bend, fine, coarse), is_partial(walked.exercise, walked.object) AS partial,
       if(fine.m > 0, fine.m + arc(fine.p, track[-1].p), 0) AS distance_m,
       greatest(coarse.top, distance_m / nullif(duration_s, 0)) AS top_speed_m_s
FROM walked JOIN things USING (team, object);

CREATE TABLE objects AS
SELECT * EXCLUDE (n), coalesce(n, 0) AS samples FROM (
    SELECT team, exercise, object, object_name, type, count(DISTINCT member) AS members, count(reason) > 0 AS partial,
           coalesce(sum(actions), 0)::BIGINT AS actions, count(entry) AS entries, coalesce(sum(size), 0)::BIGINT AS bytes,
           min(time) AS first, max(time) AS last
    FROM (FROM entries UNION ALL BY NAME FROM missing_samples) GROUP BY ALL
) LEFT JOIN (SELECT team, exercise, object, sum(samples)::BIGINT AS n FROM sample_seconds WHERE publisher IS NOT NULL GROUP BY ALL)
USING (team, exercise, object);

CREATE TABLE trends AS
WITH figures AS (
    SELECT team, exercise, team_name, start, "end", secs(start, "end") AS duration_s, p.*, o.*, r.*, u.*,
           coalesce(d.deliveries, 0) AS deliveries, direct_share, median_latency_ms, p95_latency_ms
    FROM exercises x LEFT JOIN (
        SELECT team, exercise, count(*) AS deliveries, avg((path = 'direct')::INT) AS direct_share,
               median(ms) FILTER (path <> 'catch-up' AND uncertainty_s < 1) AS median_latency_ms,
               quantile_cont(ms, 0.95) FILTER (path <> 'catch-up' AND uncertainty_s < 1) AS p95_latency_ms FROM timed GROUP BY ALL
    ) d USING (team, exercise),
    (SELECT count(*) AS members, count(*) FILTER (actions = 0) AS silent_members, sum(actions)::BIGINT AS actions,
            (sum(actions) ** 2 / sum(actions ** 2) - 1) / nullif(count(*) - 1, 0) AS balance
     FROM participation t WHERE t.team = x.team AND t.exercise = x.exercise) p,
    (SELECT count(first) AS objects, sum(samples)::BIGINT AS samples, count(*) FILTER (partial) AS partial_feeds
     FROM objects t WHERE t.team = x.team AND t.exercise = x.exercise) o,
    (SELECT count(response_s) AS responses, median(response_s) AS median_response_s
     FROM responses t WHERE NOT automatic AND NOT guessed AND t.team = x.team AND t.exercise = x.exercise) r,
    (SELECT count(*) AS outages, coalesce(sum(t.duration_s), 0) AS outage_s
     FROM outages t WHERE t.team = x.team AND t.exercise = x.exercise AND cause <> 'left') u
), judged AS (
    SELECT *, actions < 10 AND EXISTS (FROM figures g WHERE g.team = f.team AND g.actions >= 10 * greatest(1, f.actions)) AS stray
    FROM figures f
)
SELECT DISTINCT ON (a.team, a.exercise) a.*, a.balance - b.balance AS balance_change, a.outage_s - b.outage_s AS outage_change_s,
       a.median_response_s - b.median_response_s AS response_change_s
FROM judged a LEFT JOIN judged b ON b.team = a.team AND b.exercise < a.exercise AND NOT a.stray AND NOT b.stray
ORDER BY b.exercise DESC;
