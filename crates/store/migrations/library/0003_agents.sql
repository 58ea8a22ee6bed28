-- No table changes. Rows may now name agents that an older Recall does not know, so that must refuse this library.
PRAGMA user_version = 3;
