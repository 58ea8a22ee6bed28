//! Starts a turn from what a person typed: a message, a goal or a review.

use recall_model::{Agent, TurnId, notice};

use super::{reader::Reader, wrappers::typed_part};
use crate::{
    builder::Builder,
    is_blanked,
    json::{Json, Object},
    markup::{Element, element, slash_command},
};

/// How the ids start of the turns that `/import` copied from Claude Code. Every imported session has the same ones.
const IMPORTED_TURN: &str = "external-import-turn-";

impl Reader {
    /// A message that is marked as a person's. Codex sends some of its own the same way.
    pub(super) fn read_sent(&mut self, text: &str, ordinal: Option<i64>, out: &mut Builder<'_>) {
        // A prompt has no id of its own, so it is known by its position in Codex's turn, or else in the session.
        let scope = self.turn_id.clone().unwrap_or_else(|| out.head.session_id.clone());
        let position = self.prompts_in_turn.to_string();
        let keys = [scope.as_str(), position.as_str()];
        self.prompts_in_turn += 1;

        let typed = match self.typed_words(text) {
            Some(words) => Some(words.to_owned()),
            None => self.command_behind(text, out),
        };
        let Some(typed) = typed else {
            out.demoted_prompt(&keys, text, self.turn_id.clone());
            if let Some(news) = goal_news(text) {
                out.opening_notice(notice::GOAL, news);
            }
            return;
        };

        let wrapped = (typed != text).then(|| text.to_owned());
        if self.is_in_imported_turn() {
            self.start_imported_turn(&keys, typed, out);
        } else if let Some(turn) = out.prompt(&keys, typed, self.turn_id.clone()) {
            turn.ordinal = ordinal;
            turn.lineage.wrapped = wrapped;
        }
    }

    fn typed_words<'a>(&self, text: &'a str) -> Option<&'a str> {
        if self.is_in_imported_turn() { crate::of(Agent::Claude).typed_part(text) } else { typed_part(text) }
    }

    pub(super) fn is_in_imported_turn(&self) -> bool {
        self.turn_id.as_ref().is_some_and(|id| id.starts_with(IMPORTED_TURN))
    }

    fn start_imported_turn(&self, shared_keys: &[&str; 2], typed: String, out: &mut Builder<'_>) {
        let session_id = out.head.session_id.clone();
        let [turn_id, position] = *shared_keys;
        let Some(turn) = out.prompt(&[&session_id, turn_id, position], typed, None) else { return };
        turn.is_imported = true;
        turn.lineage.former_id = Some(TurnId::of_transcript(Agent::Codex, shared_keys));
        turn.lineage.is_renamed = true;
    }

    /// The command for which one of Codex's own messages is the only sign.
    fn command_behind(&mut self, text: &str, out: &Builder<'_>) -> Option<String> {
        if text.starts_with("<user_action>") {
            let was_announced = std::mem::take(&mut self.is_reviewing);
            let is_review = element(text, "action") == Some("review") && !is_blanked(text);
            return (is_review && !was_announced && out.can_start_turn()).then(|| "/review".to_owned());
        }
        let objective = objective_in(text)?;
        let is_new = self.goal.replace(objective.clone()).as_ref() != Some(&objective);
        (is_new && out.can_start_turn()).then(|| slash_command("goal", &objective))
    }

    /// The event is also sent whenever the goal's state or its count of tokens changes.
    pub(super) fn read_goal(&mut self, event: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) {
        let goal = event.get("goal").object();
        let objective = goal.get("objective").text().trim().to_owned();
        if objective.is_empty() || is_blanked(&objective) {
            return;
        }

        let updated_at = goal.get("updatedAt").source();
        let is_new = match self.goal.replace(objective.clone()) {
            Some(earlier) => earlier != objective,
            None => goal.get("createdAt").source() == updated_at,
        };
        // One that the model sets for itself names the turn that it was set in.
        if is_new && !event.get("turnId").is_present() {
            let keys = ["goal", &goal.get("threadId").text(), updated_at];
            start_command_turn(&keys, slash_command("goal", &objective), ordinal, out);
        }
    }

    /// `request` is the event or the item with which a review begins.
    pub(super) fn read_review(&mut self, request: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) {
        let own_words = request.get("target").get("instructions").string();
        let words = own_words.or_else(|| request.get("user_facing_hint").string()).unwrap_or_default();
        let id = request.get("id").string().unwrap_or_else(|| format!("{} {}", out.head.session_id, out.time_key()));
        self.is_reviewing = true;
        start_command_turn(&["review", &id], slash_command("review", words.trim()), ordinal, out);
    }
}

fn start_command_turn(keys: &[&str], command: String, ordinal: Option<i64>, out: &mut Builder<'_>) {
    if out.head.subagent_id.is_none()
        && let Some(turn) = out.promoted_prompt(keys, command, None)
    {
        turn.ordinal = ordinal;
    }
}

/// The inside of a message about the thread's goal.
fn about_goal(text: &str) -> Option<&str> {
    let context = Element::leading(text)?;
    let source = context.attribute("source").unwrap_or(context.tag);
    source.contains("goal").then_some(context.inside)
}

fn objective_in(text: &str) -> Option<String> {
    let inside = about_goal(text)?;
    if let Some(quoted) = inside.lines().find_map(|line| line.strip_prefix("User set the goal: ")) {
        let unquoted = Json::parse(quoted).and_then(Json::string);
        return Some(unquoted.as_deref().unwrap_or(quoted).trim().to_owned());
    }
    let escaped = element(inside, "objective").or_else(|| element(inside, "untrusted_objective"))?;
    Some(escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
}

/// Its first line says what happened. The rest is advice to the model.
pub(super) fn goal_news(text: &str) -> Option<&str> {
    about_goal(text)?.lines().next()
}
