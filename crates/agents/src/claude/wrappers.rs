//! Tells a person's words from what Claude Code, a teammate or an editor sends in their name.

use recall_model::notice;

use crate::{
    Json,
    markup::{Element, after_elements},
};

pub const INTERRUPT: &str = "[Request interrupted by user";
/// How the texts start that the client writes about its own commands.
const CLIENT_OPENINGS: &[&str] = &[
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    INTERRUPT,
];
/// How the tags end in which news arrives, such as `<teammate-message>` and `<ci-monitor-event>`.
const NEWS_ENDINGS: [&str; 3] = ["-message", "-event", "-notification"];
const TEAMMATE_LEAD_IN: &str = "Another Claude session sent a message";
const HOOK_OPENINGS: [&str; 2] = ["Operation stopped by hook", "Stop hook feedback:"];
/// The fields of a teammate's status that hold words.
const STATUS_FIELDS: [&str; 7] = ["subject", "summary", "message", "description", "reason", "feedback", "planContent"];

/// A message that nobody typed, as a notice.
pub struct News {
    pub name: &'static str,
    pub body: String,
}

pub fn is_from_client(text: &str) -> bool {
    CLIENT_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

pub fn typed_part(message: &str) -> Option<&str> {
    let words = without_context(message);
    let is_only_context = words.is_empty() && !message.is_empty();
    if is_only_context || is_from_client(words) || news(words).is_some() { None } else { Some(words) }
}

/// Without the reminders, the list of uploads and the editor's state that stand before it.
pub fn without_context(message: &str) -> &str {
    after_elements(message, |tag| matches!(tag, "system-reminder" | "uploaded_files") || tag.starts_with("ide_"))
}

pub fn news(text: &str) -> Option<News> {
    if HOOK_OPENINGS.iter().any(|opening| text.starts_with(opening)) {
        return Some(News { name: notice::HOOK, body: text.to_owned() });
    }

    // After such a lead-in, whatever follows the elements is the client's too.
    let introduced = text.strip_prefix(TEAMMATE_LEAD_IN).and_then(|rest| rest.split_once('\n'));
    let elements = Element::all_leading(introduced.map_or(text, |(_, rest)| rest));
    let is_all = elements.last()?.after.is_empty() || introduced.is_some();
    if !is_all || !elements.iter().all(is_news) {
        return None;
    }

    let is_from_teammate = introduced.is_some() || elements.iter().any(|element| sender(element).is_some());
    let passages: Vec<String> = elements.iter().map(passage).collect();
    Some(News { name: if is_from_teammate { notice::TEAMMATE } else { notice::EVENT }, body: passages.join("\n\n") })
}

fn is_news(element: &Element<'_>) -> bool {
    // A command that a person typed is wrapped in `<command-message>`.
    !element.tag.starts_with("command-") && NEWS_ENDINGS.iter().any(|ending| element.tag.ends_with(ending))
}

fn sender<'a>(element: &Element<'a>) -> Option<&'a str> {
    element.attribute("teammate_id").or_else(|| element.attribute("from"))
}

fn passage(element: &Element<'_>) -> String {
    let words = status(element.inside).unwrap_or_else(|| prose(element));
    match sender(element) {
        Some(sender) => format!("{sender}: {words}"),
        None => words,
    }
}

fn prose(element: &Element<'_>) -> String {
    let fields = Element::all_leading(element.inside);
    if fields.last().is_some_and(|last| last.after.is_empty()) {
        let lines: Vec<String> = fields.iter().map(|field| format!("{}: {}", field.tag, field.inside)).collect();
        return lines.join("\n");
    }
    match element.attribute("summary") {
        Some(summary) => format!("{summary}\n\n{}", element.inside),
        None => element.inside.to_owned(),
    }
}

/// Teammates tell each other of their state in JSON, such as `{"type": "idle_notification", …}`.
fn status(text: &str) -> Option<String> {
    let status = Json::parse(text)?.object();
    let kind = status.get("type").string()?;
    let state = kind.trim_end_matches("_notification").replace('_', " ");
    let details = STATUS_FIELDS.iter().filter_map(|field| status.get(field).string());
    let sentences: Vec<String> = [state].into_iter().chain(details).collect();
    Some(sentences.join(". "))
}
