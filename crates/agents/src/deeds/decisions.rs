//! What the person chose when asked, and the plans that they turned down.

use recall_model::{Action, Decision, Segment, SegmentKind, notice};

use crate::{Json, plans::heading};

/// Stands between a choice and the person's note on it.
pub const NOTE_SIGN: &str = " — ";
const TURNED_DOWN: &str = "Turned down";

pub struct Question {
    /// What its answer is filed under: an id, or else its text.
    pub key: String,
    text: String,
    options: Vec<String>,
}

/// From the input of a call that asks the person.
pub fn questions(input: &str) -> Vec<Question> {
    let mut questions = Vec::new();
    for asked in Json::parse(input).unwrap_or_default().get("questions").objects() {
        let text = asked.get("question").text().into_owned();
        let options = asked.get("options").objects().iter().filter_map(|option| option.get("label").string()).collect();
        questions.push(Question { key: asked.get("id").string().unwrap_or_else(|| text.clone()), text, options });
    }
    questions
}

pub fn made_in(segments: &[Segment]) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for (position, call) in segments.iter().enumerate() {
        let later = &segments[position + 1..];
        match &call.call.action {
            Action::Question => decisions.extend(answered(call, typed_in_answer(call, later))),
            Action::Plan { text } if call.is_refused => {
                decisions.extend(refused_plan(text, typed_in_answer(call, later), later));
            }
            _ => {}
        }
    }
    decisions
}

/// It comes straight after the call's result, and shares its key.
fn typed_in_answer<'a>(call: &Segment, later: &'a [Segment]) -> &'a str {
    let Some(result) = later.iter().position(|segment| segment.call_id == call.call_id) else { return "" };
    let typed = later.get(result + 1).filter(|next| next.is_notice(notice::TYPED) && next.key == later[result].key);
    typed.map_or("", |typed| &typed.body)
}

/// With several questions, each answer has a line. A refusal's reason answers them all.
fn answered(call: &Segment, typed: &str) -> Vec<Decision> {
    let questions = questions(&call.body);
    let is_one_answer = questions.len() == 1 || call.is_refused;
    let answers: Vec<&str> = if is_one_answer { vec![typed; questions.len()] } else { typed.lines().collect() };

    let mut decisions = Vec::new();
    for (Question { text, mut options, .. }, answer) in questions.into_iter().zip(answers) {
        if answer.contains(char::is_alphanumeric) {
            let choices = answer.split(NOTE_SIGN).next().unwrap_or_default();
            let is_chosen =
                |option: &str| answer == option || format!(", {choices}, ").contains(&format!(", {option}, "));
            options.retain(|option| !is_chosen(option) && !answer.starts_with(&format!("{option}{NOTE_SIGN}")));
            decisions.push(Decision { question: text, chosen: answer.to_owned(), rejected: options });
        }
    }
    decisions
}

/// A plan that is to be carried out in a fresh session is refused too, with no reason and nothing after it.
fn refused_plan(plan: &str, reason: &str, later: &[Segment]) -> Option<Decision> {
    let work_goes_on = later.iter().any(|segment| matches!(segment.kind, SegmentKind::Text | SegmentKind::ToolUse));
    if reason.is_empty() && !work_goes_on {
        return None;
    }
    let title = heading(plan);
    Some(Decision {
        question: format!("Go ahead with the plan? {title}").trim_end().to_owned(),
        chosen: if reason.is_empty() { TURNED_DOWN.to_owned() } else { format!("{TURNED_DOWN}: {reason}") },
        rejected: vec![if title.is_empty() { "The plan" } else { title }.to_owned()],
    })
}
