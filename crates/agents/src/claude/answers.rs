//! What a person typed into a dialog, which the client stores with the tool's result.

use crate::json::{Json, Object};

const REFUSAL_OPENINGS: [&str; 2] = ["The user doesn't want to ", "[Request interrupted by user"];
/// What the client writes just before the person's reason.
const REASON_LEAD_INS: [&str; 2] = ["the user said:", "reason for the rejection:"];
/// How the remarks start that the client adds after that reason, or writes in its place.
const CLIENT_REMARKS: [&str; 3] = ["Note: The user's next message", "<system-reminder>", "The user wants to clarify"];

/// `output` is that of a result which is an error.
pub fn is_refusal(output: &str) -> bool {
    REFUSAL_OPENINGS.iter().any(|opening| output.starts_with(opening))
}

/// Empty if the person gave none.
pub fn reason(refusal: &str) -> &str {
    let Some((_, said)) = REASON_LEAD_INS.iter().find_map(|lead_in| refusal.split_once(lead_in)) else { return "" };
    let end = CLIENT_REMARKS.iter().filter_map(|remark| said.find(remark)).min();
    &said[..end.unwrap_or(said.len())]
}

/// The answer to each question, and any note on it, one to a line.
pub fn to_questions(details: &Object<'_>) -> String {
    let mut lines = Vec::new();
    for (question, answer) in details.get("answers").object().entries() {
        lines.extend(answer.string());
        lines.extend(answer.array().into_iter().filter_map(Json::string));
        lines.extend(details.get("annotations").get(question).get("notes").string());
    }
    lines.join("\n")
}
