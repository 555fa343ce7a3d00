-- A workunit that a source names. Most tasks have none here, since a task's name gives it.
ALTER TABLE stored_tasks ADD COLUMN workunit VARCHAR;
