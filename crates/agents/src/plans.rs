//! Plans that one session makes, and that another is then given to carry out.

use recall_model::{Action, Turn, stable_number, text::gist};

/// A longer first line says something itself.
const MAX_LEAD_IN_CHARS: usize = 80;
/// A person may edit a plan before it is carried out, and the client adds to its end.
const COMPARED_CHARS: usize = 120;
/// How a plan's heading may say that it is one.
const LABELS: [&str; 2] = ["Plan:", "Implementation Plan:"];

/// A turn's plans, each as a number that every copy of it shares.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plans {
    /// The last that it put before the person.
    pub proposed: Option<i64>,
    /// The one that its prompt hands over.
    pub followed: Option<i64>,
}

impl Plans {
    pub fn of(turn: &Turn) -> Self {
        let proposed = turn.segments.iter().rev().find_map(|call| match &call.call.action {
            Action::Plan { text } if !text.is_empty() => Some(text.as_str()),
            _ => None,
        });
        Self { proposed: proposed.map(number), followed: handed_over(&turn.prompt.text).map(number) }
    }
}

/// What a prompt is about. Of one that only hands over a document, that is the document's heading.
pub fn headline(prompt: &str) -> &str {
    let Some(document) = handed_over(prompt) else { return prompt };
    let unlabelled = heading(document);
    // A heading such as "Plan" says nothing alone.
    if unlabelled.contains(' ') { unlabelled } else { document.trim_start_matches(['#', ' ']) }
}

/// A plan's first line, without the signs that it is a heading and a plan.
pub(crate) fn heading(plan: &str) -> &str {
    let first_line = plan.trim_start().lines().next().unwrap_or_default();
    let heading = first_line.trim_start_matches('#').trim();
    LABELS.iter().find_map(|label| heading.strip_prefix(label)).unwrap_or(heading).trim()
}

/// The document after a line such as "Implement the following plan:".
fn handed_over(prompt: &str) -> Option<&str> {
    let (lead_in, rest) = prompt.split_once(':')?;
    let document = rest.trim_start();
    let is_one_short_line = lead_in.chars().nth(MAX_LEAD_IN_CHARS).is_none() && !lead_in.contains('\n');
    let has_heading = rest.starts_with(['\n', '\r']) && document.starts_with("# ");
    let is_document = lead_in.ends_with("following plan") || has_heading;
    (is_one_short_line && is_document && !document.is_empty()).then_some(document)
}

fn number(plan: &str) -> i64 {
    let start = recall_model::text::head(plan.trim_start(), COMPARED_CHARS);
    // The client leaves two empty lines before what it adds, which a short plan would run into.
    let own_text = start.split("\n\n\n").next().unwrap_or_default();
    stable_number(&[gist(own_text, COMPARED_CHARS).as_bytes()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handed_over_document_is_known_by_its_heading() {
        assert_eq!(headline("Implement the following plan:\n\n# Plan: Round the prices\n\nText"), "Round the prices");
        assert_eq!(headline("Implement the following plan:\n\nRound the prices.\nThen test."), "Round the prices.");
        assert_eq!(headline("Do this:\n# Plan\nRound the prices"), "Plan\nRound the prices");
        assert_eq!(headline("Fix this:\npanic: no basket"), "Fix this:\npanic: no basket");
    }
}
