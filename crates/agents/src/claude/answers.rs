//! What a person typed into a dialog, which the client stores with the tool's result.

use crate::{deeds::NOTE_SIGN, json::Json};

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

/// With any note on it. `details` is the result's `toolUseResult`.
pub fn to_question(details: Json<'_>, question: &str) -> String {
    let answer = details.get("answers").get(question);
    let choices: Vec<String> = [answer].into_iter().chain(answer.array()).filter_map(Json::string).collect();
    match details.get("annotations").get(question).get("notes").string() {
        Some(note) if !choices.contains(&note) => format!("{}{NOTE_SIGN}{note}", choices.join(", ")),
        _ => choices.join(", "),
    }
}
