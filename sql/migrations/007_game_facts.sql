-- The facts of a card that only a game needs. They are null until its card file is read again.

ALTER TABLE printings ADD COLUMN layout VARCHAR;
ALTER TABLE printings ADD COLUMN loyalty VARCHAR;
ALTER TABLE printings ADD COLUMN defense VARCHAR;
ALTER TABLE printings ADD COLUMN back_face VARCHAR;
