-- The latest score of each entry into an Arena event.
CREATE OR REPLACE TEMP TABLE course_scores AS
SELECT
    course_id,
    max(account) AS account,
    max(event_name) AS event_name,
    coalesce(max(wins), 0) AS wins,
    coalesce(max(losses), 0) AS losses
FROM courses
SEMI JOIN live_files USING (file_id)
GROUP BY course_id;
