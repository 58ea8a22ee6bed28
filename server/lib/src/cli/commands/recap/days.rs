//! A recap of some days, as JSON.

use recall_insight::recap::{Day, ProjectDay, SessionDay};
use serde_json::{Value, json};

pub fn as_json(day: &Day) -> Value {
    let project = |project: &ProjectDay| {
        let sessions: Vec<Value> = project.sessions.iter().map(session_json).collect();
        json!({ "project": project.path, "project_name": project.name, "sessions": sessions, "other_commits": project.other_commits })
    };
    json!({ "date": day.date, "projects": day.projects.iter().map(project).collect::<Vec<_>>() })
}

fn session_json(session: &SessionDay) -> Value {
    let first = &session.turns[0];
    let progress = &session.progress;
    json!({
        "session_id": first.session_id,
        "agent": first.agent,
        "title": first.session_title,
        "turn_count": session.turns.len(),
        "files": progress.files,
        "uncommitted_files": session.uncommitted,
        "commits": progress.commits,
        "pull_requests": progress.pull_requests,
        "error": progress.open_error.as_ref().map(|error| error.lines.first().unwrap_or(&error.command)),
    })
}
