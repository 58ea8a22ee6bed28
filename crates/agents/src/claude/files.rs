//! Claude Code's files. Beside each transcript is a folder of the same name, for its subagents and its long outputs.

use memchr::memmem;
use recall_model::text::{dashed, file_name, head};

use super::Claude;
use crate::{Files, Role};

const SPILL_FOLDER: &str = "tool-results";
const BACKUP_FIELD: &str = "\"backupFileName\"";
const MAX_FOLDER_NAME_CHARS: usize = 200;

/// The name of the folder that holds the sessions of `cwd`. A name that Claude Code has to cut also gets a hash, but a
/// session is found in any folder.
pub fn project_folder(cwd: &str) -> String {
    head(&dashed(cwd), MAX_FOLDER_NAME_CHARS).to_owned()
}

impl Files for Claude {
    fn entries(&self) -> &'static [&'static str] {
        &["projects", "history.jsonl", "paste-cache", "file-history"]
    }

    fn role(&self, path: &str) -> Option<Role> {
        let parts: Vec<&str> = path.split('/').collect();
        match parts[..] {
            ["history.jsonl"] => Some(Role::History),
            ["paste-cache", _] | ["file-history", _, _] => Some(Role::Side),
            ["projects", _project, _session, "tool-results", _, ..] => Some(Role::Side),
            ["projects", _project, _session, "custom-title.json"] => Some(Role::Titles),
            ["projects", .., "model-calls", _] => None,
            ["projects", .., name] if name.ends_with(".meta.json") => Some(Role::Side),
            // In the folders under a session's own, only a subagent's file is a transcript.
            ["projects", _project, _session, _, .., name] if !name.starts_with("agent-") => {
                name.ends_with(".jsonl").then_some(Role::Side)
            }
            ["projects", .., name] if name.ends_with(".jsonl") => Some(Role::Transcript),
            _ => None,
        }
    }

    fn spill_path(&self, transcript: &str, session_id: &str, name: &str) -> String {
        let folder = transcript.split('/').nth(1).unwrap_or_default();
        format!("projects/{folder}/{session_id}/tool-results/{name}")
    }

    fn owner<'a>(&self, path: &'a str) -> Option<&'a str> {
        let parts: Vec<&str> = path.split('/').collect();
        match parts[..] {
            ["projects", _, session, _, ..] | ["file-history", session, _] => Some(session),
            _ => None,
        }
    }

    fn backup_path(&self, session_id: &str, name: &str) -> Option<String> {
        Some(format!("file-history/{session_id}/{name}"))
    }

    fn spill_mark(&self) -> Option<&'static str> {
        Some("<persisted-output>")
    }

    fn spills_in(&self, record: &str) -> Vec<String> {
        let after =
            |sign: &'static str| memmem::find_iter(record.as_bytes(), sign).map(move |at| &record[at + sign.len()..]);
        let backups = after(BACKUP_FIELD).filter_map(|value| value.trim_start_matches([':', ' ']).strip_prefix('"'));
        let names = after(SPILL_FOLDER).chain(backups).map(file_name_at_start);
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    fn side_names<'a>(&self, path: &'a str) -> Vec<&'a str> {
        if path.starts_with("file-history/") {
            return vec![file_name(path)];
        }
        // In `projects/<folder>/<session>/<kind>/<name>`.
        let name = path.split('/').nth(4).unwrap_or_default();
        let stem = name.split('.').next().unwrap_or_default();
        vec![name, stem, stem.trim_start_matches("agent-")]
    }

    fn subagents_folder(&self) -> Option<&'static str> {
        Some("subagents")
    }

    fn subagents_side_file(&self, transcript_name: &str) -> Option<String> {
        Some(transcript_name.replace(".jsonl", ".meta.json"))
    }

    fn subagents_transcript(&self, side_file_name: &str) -> Option<String> {
        let subagent = side_file_name.strip_suffix(".meta.json")?;
        Some(format!("{subagent}.jsonl"))
    }

    fn list_naming(&self, path: &str) -> Option<&'static str> {
        path.starts_with("paste-cache/").then_some("history.jsonl")
    }

    fn dashed_project<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix("projects/")?.split('/').next()
    }
}

/// After any separators, which may be escaped. A sentence's full stop is not part of it.
fn file_name_at_start(text: &str) -> &str {
    let text = text.trim_start_matches(['/', '\\']);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-@".contains(c);
    let end = text.find(|c| !is_in_name(c)).unwrap_or(text.len());
    text[..end].trim_end_matches('.')
}
