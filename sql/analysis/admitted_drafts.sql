-- The drafts that the screening does not keep out.
CREATE OR REPLACE VIEW admitted_drafts AS
FROM drafts
WHERE draft_id NOT IN (SELECT draft_id FROM screened_drafts WHERE NOT is_kept);
