//! What Claude Code records of a file's earlier content: in an edit's result, and in backups under `file-history/`.

use recall_model::{Backup, Before, Change, FileNote, FileRecord, Segment, text::joined};

use crate::{
    builder::Builder,
    is_blanked,
    json::{Json, Object},
};

/// `call` still has its edits as the model asked for them, and `details` is its result's `toolUseResult`.
pub fn record_of(call: &Segment, details: Json<'_>) -> Option<FileRecord> {
    if call.edits.is_empty() {
        return None;
    }
    let details = details.object();
    let original =
        [details.get("originalFile"), details.get("originalFileContents")].into_iter().find(|text| text.is_text());
    let before = match original {
        _ if details.kind() == "create" => Before::Missing,
        // A large file's is null, or in some releases empty.
        Some(text) if !text.text().is_empty() && !is_blanked(&text.text()) => Before::Text(text.text().into_owned()),
        _ => Before::Untold,
    };

    // The client tidies what the model asked for, so its own account goes first.
    let changes = if details.get("userModified").is_true() || call.name == "NotebookEdit" {
        Vec::new()
    } else if details.get("oldString").is_text() {
        let old = details.get("oldString").text().into_owned();
        vec![Change::Replace { old, new: details.get("newString").text().into_owned() }]
    } else if details.get("content").is_text() {
        vec![Change::Write { content: details.get("content").text().into_owned() }]
    } else {
        call.edits.iter().map(|edit| edit.change.clone()).collect()
    };
    let replaces_all = Json::parse(&call.body).is_some_and(|input| input.get("replace_all").is_true());
    Some(FileRecord { before, changes, replaces_all: replaces_all || details.get("replaceAll").is_true() })
}

/// `record` is a `file-history-snapshot` or a `file-history-delta`.
pub fn read_backups(record: &Object<'_>, out: &mut Builder<'_>) {
    if !out.keeps_bodies() {
        return;
    }
    if let Some(path) = record.get("trackingPath").string() {
        note_backup(&path, record.get("backup"), true, out);
    }
    for (path, backup) in record.get("snapshot").get("trackedFileBackups").object().entries() {
        note_backup(path, backup, backup.get("version").count() == 1, out);
    }
}

fn note_backup(tracked: &str, backup: Json<'_>, is_before_edit: bool, out: &mut Builder<'_>) {
    let Some(name) = backup.get("backupFileName").string() else { return };
    let Some(at) = backup.get("backupTime").time() else { return };
    let path = match backup.get("realParentDir").string() {
        Some(folder) => joined(&folder, recall_model::text::file_name(tracked)),
        None => joined(&out.cwd, tracked),
    };
    out.file_note(FileNote::Backup(Backup { path, name, at, is_before_edit }));
}

pub fn read_outside_change(attachment: &Object<'_>, out: &mut Builder<'_>) {
    if attachment.kind() == "edited_text_file"
        && let Some(path) = attachment.get("filename").string()
    {
        out.file_note(FileNote::ChangedOutside { path });
    }
}
