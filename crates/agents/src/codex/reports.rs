//! What subagents and reviewers report in JSON, as prose.

use crate::json::{Json, Object};

/// A status is the name of a state, or an object such as `{"completed": "…"}`.
fn status(status: Json<'_>) -> Option<String> {
    if let Some(state) = status.string() {
        return Some(format!("The subagent's state: {}.", state.replace('_', " ")));
    }
    let fields = status.object();
    let (state, words) = fields.entries().next()?;
    match words.string() {
        Some(words) if state == "completed" => Some(words),
        Some(words) => Some(format!("The subagent's state: {state}. {words}")),
        None => Some(format!("The subagent's state: {state}.")),
    }
}

/// From the inside of a `<subagent_notification>`.
pub fn notification(text: &str) -> Option<String> {
    status(Json::parse(text)?.get("status"))
}

/// From the output of a call that waited for subagents, or closed one.
pub fn awaited(output: &Object<'_>) -> Option<String> {
    if output.has("previous_status") {
        return status(output.get("previous_status"));
    }
    if !output.has("timed_out") || !output.has("status") {
        return None;
    }

    let by_subagent = output.get("status").object();
    let mut reports: Vec<String> = by_subagent.entries().filter_map(|(_, own)| status(own)).collect();
    if output.get("timed_out").is_true() {
        reports.push("The wait timed out.".to_owned());
    }
    Some(reports.join("\n\n"))
}

/// From a reviewer's last message.
pub fn review(message: &str) -> Option<String> {
    let review = Json::parse(message)?.object();
    if !review.get("findings").is_array() {
        return None;
    }
    let mut passages = Vec::from_iter(review.get("overall_explanation").string());
    passages.extend(review.get("findings").objects().iter().map(finding));
    passages.extend(review.get("overall_correctness").string().map(|verdict| format!("Verdict: {verdict}.")));
    Some(passages.join("\n\n"))
}

fn finding(finding: &Object<'_>) -> String {
    let mut lines = vec![format!("**{}**", finding.get("title").text())];
    let location = finding.get("code_location");
    if let Some(path) = location.get("absolute_file_path").string() {
        lines.push(format!("`{path}:{}`", location.get("line_range").get("start").count()));
    }
    lines.extend(finding.get("body").string());
    lines.join("\n")
}
