//! The raw material of usage figures and of the prompt library.

use std::collections::BTreeSet;

use recall_model::{Agent, Filter, MINUTE, Millis, Outcome, Tokens, TurnId};
use serde::Deserialize;

use super::{
    Clause, Selection,
    fragments::{EDITED_PROMPT, PROJECT, SECRETS, SUBAGENTS_WORK, TURNS_PROJECT, turns_with},
    project_names::ProjectNames,
};
use crate::{
    Result, View,
    library::Kind,
    sql::{self, Sql},
};

/// The number of a turn's [`SessionFacts`]. A turn that was typed in another repository has its own, below zero.
const PLACE: &str = "iif(t.own_project IS NULL, t.session, -1 - t.slot)";

/// In every time zone, a day starts at the start of one.
pub const QUARTER_HOUR: Millis = 15 * MINUTE;

/// The tokens that a response's model was sent.
const CONTEXT: &str = "input + cache_read + cache_write";

/// Where something happened.
#[derive(Clone, Debug, Deserialize)]
pub struct SessionFacts {
    /// What the other rows call it.
    pub number: i64,
    /// The same for all parts of one session.
    pub session: i64,
    pub agent: Agent,
    pub session_id: String,
    pub project: String,
    #[serde(skip)]
    pub project_name: String,
}

/// What one model used at one rate within a quarter of an hour, in one turn or in work that is in no turn.
#[derive(Clone, Debug, Deserialize)]
pub struct Spent {
    pub session: i64,
    pub at: Millis,
    /// `None` unless its prompt is among those that are counted.
    pub turn: Option<i64>,
    /// It is in a turn, and that is not in the trash.
    pub is_of_listed_turn: bool,
    pub model: String,
    pub tokens: Tokens,
    pub billing: Billing,
    pub branch: Option<String>,
}

/// What decides the cost of some responses, besides their model and tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Billing {
    /// The most tokens that one of them was sent, cached or not.
    pub context: i64,
    pub is_fast: bool,
    /// What the agent says they cost, in US dollars.
    pub recorded_cost: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct UsageRows {
    pub sessions: Vec<SessionFacts>,
    pub turns: Vec<TurnTime>,
    pub spent: Vec<Spent>,
    pub tools: Vec<ToolCalls>,
}

/// Where and when a prompt was typed.
#[derive(Clone, Debug, Deserialize)]
pub struct TurnTime {
    /// The number of its [`SessionFacts`].
    pub session: i64,
    pub at: Millis,
    pub branch: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ToolCalls {
    pub name: String,
    pub calls: i64,
    pub failed: i64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Typed {
    pub id: TurnId,
    /// Tells sessions apart.
    pub session: i64,
    pub at: Millis,
    pub text: String,
    pub outcome: Outcome,
    /// 1 if it is bookmarked.
    pub bookmarked: u8,
}

impl View {
    /// Responses on either side of one of `context_steps` are summed apart, since they may cost differently.
    pub async fn usage_rows(&self, filter: &Filter, context_steps: &BTreeSet<i64>) -> Result<UsageRows> {
        let selection = self.select(filter).await?;
        let spending = self.json_value::<Vec<Spent>>(select_spent(&selection, context_steps));
        let (spent, rest) = tokio::join!(spending, self.turns_and_tools(&selection));
        Ok(UsageRows { spent: spent?, ..rest? })
    }

    async fn turns_and_tools(&self, selection: &Selection) -> Result<UsageRows> {
        let mut sessions: Vec<SessionFacts> = self.json_value(select_session_facts()).await?;
        let names = ProjectNames::load(&mut *self.index.connect().await?).await?;
        for session in &mut sessions {
            session.project_name = names.of(&session.project);
        }
        Ok(UsageRows {
            sessions,
            turns: self.json_value(select_turn_times(selection)).await?,
            tools: self.json_value(select_tool_calls(selection)).await?,
            spent: Vec::new(),
        })
    }

    /// The latest prompts that are short enough to type again, and every bookmarked one. Newest first.
    pub async fn typed_prompts(&self, filter: &Filter, latest: usize, max_chars: usize) -> Result<Vec<Typed>> {
        let selection = self.select(filter).await?;
        let bookmarked = turns_with(Kind::Bookmark);
        // Joining the secrets to '' keeps them a text, which `json_array` would otherwise nest as a list.
        let text = format!(
            "SELECT json_group_array(json_array(
                json_array(id, session, at, {EDITED_PROMPT}, work ->> 'outcome', key IN ({bookmarked})),
                '' || {SECRETS}) ORDER BY slot DESC)
            FROM turns t JOIN texts USING (slot)
            WHERE (t.key IN ({bookmarked})
                    OR (length(prompt) <= {max_chars}
                        AND slot > coalesce((SELECT slot FROM turns ORDER BY slot DESC LIMIT 1 OFFSET {latest}), -1)))
                AND t.has_prompt AND <selected>"
        );
        let sql = Clause::new(text).with("<selected>", selection.condition()).into_sql();
        let rows: Vec<TypedRow> = self.json_value(sql).await?;

        let mut prompts = Vec::new();
        for TypedRow { mut typed, secrets } in rows {
            self.veil(&secrets)?.apply(&mut typed.text);
            prompts.push(typed);
        }
        Ok(prompts)
    }

    /// Turns that made a commit whose id starts with `id`, or is the start of it. Newest first.
    pub async fn turns_committing(&self, id: &str) -> Result<Vec<TurnId>> {
        let selection = self.select(&Filter::default()).await?;
        let ids = Clause::new(
            "WITH made AS (SELECT key AS turn_key, work FROM turns UNION ALL SELECT turn_key, work FROM transcripts),
                asked AS (SELECT <id> AS id)
            SELECT json_group_array(t.id ORDER BY t.slot DESC) FROM turns t
            WHERE t.key IN (
                    SELECT turn_key FROM made, asked, json_each(work, '$.commits')
                    WHERE instr(work, substr(asked.id, 1, 4))
                        AND (instr(asked.id, value ->> 'id') = 1 OR instr(value ->> 'id', asked.id) = 1))
                AND <selected>",
        )
        .with_text("<id>", id)
        .with("<selected>", selection.condition());
        self.json_value(ids.into_sql()).await
    }
}

#[derive(Deserialize)]
struct TypedRow {
    typed: Typed,
    /// Those of its session, as a JSON list.
    secrets: String,
}

fn select_session_facts() -> Sql {
    Sql::new(format!(
        "SELECT json_group_array(json_array(place, id, agent, session_id, project)) FROM (
            SELECT id AS place, id, agent, session_id, {PROJECT} AS project FROM sessions s
            UNION ALL SELECT {PLACE}, s.id, s.agent, s.session_id, {TURNS_PROJECT}
                FROM turns t JOIN sessions s ON s.id = t.session WHERE t.own_project IS NOT NULL)"
    ))
}

fn select_turn_times(selection: &Selection) -> Sql {
    let text = format!(
        "SELECT json_group_array(json_array({PLACE}, t.at, t.branch)) FROM turns t WHERE t.has_prompt AND <selected>"
    );
    Clause::new(text).with("<selected>", selection.condition()).into_sql()
}

fn select_tool_calls(selection: &Selection) -> Sql {
    let text = format!(
        "WITH chosen AS (SELECT t.key, t.work, t.traces FROM turns t WHERE <selected>)
        SELECT json_group_array(json_array(name, calls, failed)) FROM (
            SELECT tool.key AS name, sum(tool.value ->> 0) AS calls, sum(tool.value ->> 1) AS failed
            FROM (SELECT work FROM chosen
                    UNION ALL SELECT subagent.value
                    FROM chosen t, json_each((SELECT json_group_array(json(work)) FROM ({SUBAGENTS_WORK}))) subagent),
                json_each(work, '$.tools') tool
            GROUP BY 1 ORDER BY 2 DESC, 1)"
    );
    Clause::new(text).with("<selected>", selection.condition()).into_sql()
}

/// A subagent's responses count under the turn that started it, whichever copy of its file told of them.
/// The tokens of a deleted turn were spent all the same.
fn select_spent(selection: &Selection, context_steps: &BTreeSet<i64>) -> Sql {
    let deleted = turns_with(Kind::Deleted);
    // Tokens count when they were spent, which may be days after their prompt.
    let since = selection.filter.since.unwrap_or(Millis::MIN + 1);
    let before = selection.filter.before.unwrap_or(Millis::MAX);
    let sums = select_sums(since, before, context_steps);
    let mut at_any_time = selection.clone();
    at_any_time.filter.since = None;
    at_any_time.filter.before = None;

    // Work that is in no turn is given the columns of one, so that the same selection applies to it.
    let text = format!(
        "WITH summed AS ({sums}),
        used AS MATERIALIZED (
            SELECT coalesce(r.turn_key, x.turn_key,
                    (SELECT max(turn_key) FROM transcripts WHERE subagent_id = x.subagent_id)) AS key,
                x.session, spent_at, r.model, tokens_used, billing
            FROM summed r LEFT JOIN transcripts x ON x.file = r.file)
        SELECT json_group_array(json_array(session, at, slot, json(is_listed), spender, json(tokens_used), json(billing), branch)) FROM (
            SELECT {PLACE} AS session, spent_at AS at,
                iif(t.has_prompt AND t.at >= {since} AND t.key NOT IN ({deleted}), t.slot, NULL) AS slot,
                iif(t.key IN ({deleted}), 'false', 'true') AS is_listed,
                used.model AS spender, tokens_used, billing, t.branch
            FROM used JOIN turns t ON t.key = used.key
            WHERE <selected>
            UNION ALL SELECT session, at, NULL, 'false', spender, tokens_used, billing, branch FROM (
                SELECT session, spent_at AS at, '' AS key, '' AS machine, '' AS cwd, NULL AS own_project,
                    NULL AS visited, NULL AS branch, NULL AS traces, 0 AS has_prompt,
                    '[]' AS changed_files, '{{}}' AS work, model AS spender, tokens_used, billing
                FROM used WHERE key IS NULL) t
            WHERE <selected>)"
    );
    Clause::new(text).with("<selected>", at_any_time.condition_with_trash()).into_sql()
}

/// Sums each bundle of responses. One whose context grew past one of `context_steps` is summed in parts.
fn select_sums(since: Millis, before: Millis, context_steps: &BTreeSet<i64>) -> String {
    let steps = format!("json_each('{}')", sql::json(context_steps));
    let sums = format!(
        "turn_key, file, model, min(at) AS spent_at,
        json_array(CAST(total(input) AS INTEGER), CAST(total(output) AS INTEGER), CAST(total(cache_read) AS INTEGER),
            CAST(total(cache_write) AS INTEGER), CAST(total(cache_1h) AS INTEGER)) AS tokens_used,
        json_array(CAST(max({CONTEXT}) AS INTEGER), json(iif(fast, 'true', 'false')), sum(cost)) AS billing"
    );
    format!(
        "WITH bundles AS MATERIALIZED (
            SELECT {sums}, bundle, min({CONTEXT}) AS shortest, max({CONTEXT}) AS longest
            FROM responses WHERE at >= {since} AND at < {before}
            GROUP BY file, bundle),
        at_two_rates AS MATERIALIZED (
            SELECT file, bundle FROM {steps} CROSS JOIN bundles WHERE shortest <= value AND value < longest)
        SELECT turn_key, file, model, spent_at, tokens_used, billing FROM bundles
            WHERE bundle NOT IN (SELECT bundle FROM at_two_rates)
        UNION ALL SELECT {sums} FROM responses
            WHERE (file, bundle) IN at_two_rates AND at >= {since} AND at < {before}
            GROUP BY file, bundle, (SELECT count(*) FROM {steps} WHERE value < {CONTEXT})"
    )
}
