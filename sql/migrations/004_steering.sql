-- What a steered draft's batch pushed, and when a draft's picks were judged. A draft that passed with no such time was
-- perhaps only compared with the others for copies, so it is judged again.

ALTER TABLE verdicts ADD COLUMN cause VARCHAR;
ALTER TABLE verdicts ADD COLUMN judged_at TIMESTAMP;
