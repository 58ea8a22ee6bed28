//! A recap of some days as Markdown, for a stand-up.

use recall_insight::recap::{Day, ProjectDay, SessionDay};
use recall_model::{
    Commit,
    text::{grouped, one_line},
};

const TEXT_CHARS: usize = 100;
const COMMITS: usize = 4;
const FILES: usize = 3;
/// Of the sessions that changed nothing.
const TITLES: usize = 3;

pub fn day_lines(day: &Day) -> Vec<String> {
    let mut lines = vec![format!("## {}", day.date), String::new()];
    for project in &day.projects {
        let name = if project.name.is_empty() { "(no project)" } else { &project.name };
        lines.push(format!("**{}**", quoted(name, TEXT_CHARS)));
        lines.extend(project_lines(project));
        lines.push(String::new());
    }
    lines
}

fn project_lines(project: &ProjectDay) -> Vec<String> {
    let (fruitful, others): (Vec<_>, Vec<_>) = project.sessions.iter().partition(|session| has_result(session));
    let mut lines: Vec<String> = fruitful.into_iter().flat_map(session_lines).collect();
    if !project.other_commits.is_empty() {
        lines.push("- By hand".to_owned());
        lines.extend(commit_lines(&project.other_commits));
    }

    let mut titles: Vec<String> = others.into_iter().map(|session| title(session, TEXT_CHARS / 2)).collect();
    titles.sort();
    titles.dedup();
    if !titles.is_empty() {
        lines.push(format!("- Looked into: {}", some_of(titles, TITLES).join("; ")));
    }
    lines
}

pub fn has_result(session: &SessionDay) -> bool {
    !session.progress.files.is_empty()
        || !session.progress.commits.is_empty()
        || !session.progress.pull_requests.is_empty()
}

fn title(session: &SessionDay, chars: usize) -> String {
    quoted(&session.turns[0].session_title, chars)
}

/// The file's name, with as much of its path as tells it from the `others`.
fn short_name<'a>(path: &'a str, others: &[String]) -> &'a str {
    let mut endings = path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at..]);
    let own = endings.find(|ending| others.iter().all(|other| other == path || !other.ends_with(ending)));
    own.map_or(path, |ending| &ending[1..])
}

fn session_lines(session: &SessionDay) -> Vec<String> {
    let progress = &session.progress;
    let mut lines = vec![format!("- {}", title(session, TEXT_CHARS))];
    lines.extend(commit_lines(&progress.commits));

    let mut details: Vec<String> =
        progress.pull_requests.iter().map(|address| quoted(address, 2 * TEXT_CHARS)).collect();
    if !progress.files.is_empty() {
        let names = progress.files.iter().map(|path| quoted(short_name(path, &progress.files), TEXT_CHARS)).collect();
        details.push(format!("Changed {}", some_of(names, FILES).join(", ")));
    }
    if session.uncommitted > 0 {
        let files = if session.uncommitted == 1 { "file" } else { "files" };
        details.push(format!("Not committed yet: {} {files}", grouped(session.uncommitted as i64)));
    }
    if let Some(error) = &progress.open_error {
        details
            .push(format!("Ended on an error: {}", quoted(error.lines.first().unwrap_or(&error.command), TEXT_CHARS)));
    }
    lines.extend(details.into_iter().map(|detail| format!("  - {detail}")));
    lines
}

fn commit_lines(commits: &[Commit]) -> impl Iterator<Item = String> {
    let described = commits.iter().map(|commit| quoted(&format!("{} {}", commit.id, commit.subject), TEXT_CHARS));
    some_of(described.collect(), COMMITS).into_iter().map(|commit| format!("  - {commit}"))
}

/// Text from a transcript, which must stay text wherever the Markdown is pasted.
pub fn quoted(text: &str, chars: usize) -> String {
    recall_render::inert(&one_line(text, chars)).replace('\n', " ")
}

/// The first `most`, and how many more there are.
pub fn some_of(items: Vec<String>, most: usize) -> Vec<String> {
    let more = items.len().saturating_sub(most);
    let mut shown: Vec<String> = items.into_iter().take(most).collect();
    if more > 0 {
        shown.push(format!("and {more} more"));
    }
    shown
}
