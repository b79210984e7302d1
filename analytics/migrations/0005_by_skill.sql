-- A commit keeps each skill's records together, so a canary's look can skip most of the table.
-- Parts that were written without the index get it when they are next merged.
ALTER TABLE record_rows ADD INDEX IF NOT EXISTS by_skill skill_name TYPE bloom_filter(0.001) GRANULARITY 1;
