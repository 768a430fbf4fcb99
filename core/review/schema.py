"""The workspace's tables. docs/workspace.md describes them.

A workspace of format N has had the first N steps applied. A released step is never changed:
a new format is a new step, which `Database` applies to older workspaces after a backup.
"""

APPLICATION_ID = int.from_bytes(b"Plvc")

_UNCHANGING = "".join(
    f"""
    CREATE TRIGGER {table}_no_{action.lower()} BEFORE {action} ON {table}
    BEGIN SELECT RAISE(ABORT, 'history is never changed'); END;"""
    for table in ("versions", "structures", "masks")
    for action in ("UPDATE", "DELETE")
)

_FORMAT_1 = f"""
    PRAGMA application_id = {APPLICATION_ID};

    CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        patient TEXT NOT NULL,
        visit TEXT NOT NULL,
        patient_name TEXT NOT NULL,
        UNIQUE (patient, visit)
    );
    CREATE TABLE series (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        id TEXT NOT NULL,
        role TEXT NOT NULL,
        simulated INTEGER NOT NULL,
        problem TEXT NOT NULL DEFAULT '',
        fingerprint TEXT NOT NULL,
        frames_checksum INTEGER NOT NULL,
        description TEXT NOT NULL,
        grid TEXT NOT NULL,
        frames INTEGER NOT NULL,
        frame_interval_s REAL,
        stamp TEXT NOT NULL,
        folder TEXT NOT NULL,  -- relative if it lies within the workspace
        id_in_files TEXT NOT NULL,
        file_names TEXT NOT NULL,  -- last, so that the worklist never reads past it
        PRIMARY KEY (case_id, id)
    );
    CREATE INDEX series_by_fingerprint ON series (fingerprint);

    -- Wherever a table has a rater, '' stands for the case's reference contours.
    CREATE TABLE versions (
        number INTEGER PRIMARY KEY,  -- the order of arrival in this workspace
        id TEXT NOT NULL UNIQUE,  -- the same in every workspace that it is merged into
        case_id INTEGER NOT NULL REFERENCES cases,
        rater TEXT NOT NULL,
        parent TEXT,
        kind TEXT NOT NULL,
        author TEXT NOT NULL,
        created TEXT NOT NULL,
        note TEXT NOT NULL,
        model TEXT NOT NULL,
        settings TEXT NOT NULL,
        confidence REAL,
        editing_s REAL NOT NULL,
        added_path_mm REAL NOT NULL,
        sitting TEXT NOT NULL,  -- with edit_count: how much of an autosave journal this holds
        edit_count INTEGER NOT NULL,
        release TEXT NOT NULL
    );
    CREATE INDEX versions_by_case ON versions (case_id);
    CREATE TABLE masks (digest TEXT PRIMARY KEY, voxels BLOB NOT NULL);
    CREATE TABLE structures (
        version TEXT NOT NULL REFERENCES versions (id),
        position INTEGER NOT NULL,
        id TEXT NOT NULL,
        series_id TEXT NOT NULL,
        name TEXT NOT NULL,
        label INTEGER NOT NULL,
        state TEXT NOT NULL,
        origin TEXT NOT NULL,
        colour TEXT,
        locked INTEGER NOT NULL,
        mask TEXT NOT NULL REFERENCES masks,
        PRIMARY KEY (version, position)
    ) WITHOUT ROWID;
    CREATE TABLE heads (
        case_id INTEGER NOT NULL REFERENCES cases,
        rater TEXT NOT NULL,
        version TEXT NOT NULL REFERENCES versions (id),
        PRIMARY KEY (case_id, rater)
    ) WITHOUT ROWID;
    {_UNCHANGING}

    CREATE TABLE comments (
        id TEXT PRIMARY KEY,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        rater TEXT NOT NULL,
        author TEXT NOT NULL,
        created TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX comments_by_case ON comments (case_id);
    CREATE TABLE queue (
        position INTEGER PRIMARY KEY,
        case_id INTEGER NOT NULL UNIQUE REFERENCES cases ON DELETE CASCADE,
        attempts INTEGER NOT NULL DEFAULT 0,
        problem TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE exports (
        case_id INTEGER NOT NULL REFERENCES cases,
        folder TEXT NOT NULL,
        version TEXT NOT NULL REFERENCES versions (id),
        created TEXT NOT NULL,
        files TEXT NOT NULL,
        PRIMARY KEY (case_id, folder)
    );
    CREATE TABLE assignments (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        rater TEXT NOT NULL,
        series_id TEXT NOT NULL,
        names TEXT NOT NULL,
        sees_model INTEGER NOT NULL,
        PRIMARY KEY (case_id, rater)
    );
"""

STEPS = [_FORMAT_1]
