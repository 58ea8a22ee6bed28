//! The raw material of usage figures and of the prompt library.

use std::collections::BTreeSet;

use recall_model::{Agent, Filter, Millis, Outcome, Tokens, TurnId};
use serde::Deserialize;

use super::{
    Selection,
    fragments::{EDITED_PROMPT, PROJECT, SECRETS, TURNS_PROJECT, alias_of, turns_with},
};
use crate::{
    Reader, Result, View,
    library::Kind,
    sql::{self, Sql},
};

/// Names a turn's [`SessionFacts`]. A turn that was typed in another repository has its own.
const PLACE: &str = "iif(t.own_project IS NULL, t.session, -1 - t.slot)";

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
    pub project: String,
    pub alias: Option<String>,
}

/// What one model used at one rate, in one turn or in work that is in no turn.
#[derive(Clone, Debug, Deserialize)]
pub struct Spent {
    pub session: i64,
    pub at: Millis,
    /// `None` for work that is in no turn, or in one that is in the trash.
    pub turn: Option<i64>,
    pub model: String,
    pub tokens: Tokens,
    pub billing: Billing,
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
    /// Each turn's session and time.
    pub turns: Vec<(i64, Millis)>,
    pub spent: Vec<Spent>,
    /// Each tool's name, calls and failed calls.
    pub tools: Vec<(String, i64, i64)>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Typed {
    pub id: TurnId,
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
        let (spent, rest) = tokio::join!(self.spent(&selection, context_steps), self.turns_and_tools(&selection));
        Ok(UsageRows { spent: spent?, ..rest? })
    }

    async fn turns_and_tools(&self, selection: &Selection) -> Result<UsageRows> {
        let sessions = Sql::new(format!(
            "SELECT json_group_array(json_array(place, id, agent, project, {})) FROM (
                SELECT id AS place, id, agent, {PROJECT} AS project FROM sessions s
                UNION ALL SELECT {PLACE}, s.id, s.agent, {TURNS_PROJECT} FROM turns t JOIN sessions s ON s.id = t.session
                    WHERE t.own_project IS NOT NULL)",
            alias_of("project")
        ));
        let mut turns = Sql::new(format!("SELECT json_group_array(json_array({PLACE}, t.at)) FROM turns t WHERE 1"));
        selection.push_to(&mut turns);
        let mut tools = Sql::new("WITH chosen AS (SELECT t.key, t.work FROM turns t WHERE 1");
        selection.push_to(&mut tools).push(
            ") SELECT json_group_array(json_array(name, calls, failed)) FROM (
                SELECT tool.key AS name, sum(tool.value ->> 0) AS calls, sum(tool.value ->> 1) AS failed
                FROM (SELECT work FROM chosen UNION ALL SELECT x.work FROM chosen JOIN transcripts x ON x.turn_key = chosen.key),
                    json_each(work, '$.tools') tool GROUP BY 1 ORDER BY 2 DESC, 1)",
        );
        Ok(UsageRows {
            sessions: self.json_value(sessions).await?,
            turns: self.json_value(turns).await?,
            tools: self.json_value(tools).await?,
            spent: Vec::new(),
        })
    }

    /// A subagent's responses count under the turn that started it, whichever copy of its file told of them.
    /// Deleting a turn does not unspend its tokens.
    async fn spent(&self, selection: &Selection, context_steps: &BTreeSet<i64>) -> Result<Vec<Spent>> {
        let steps: String = context_steps.iter().map(|step| format!(", {CONTEXT} > {step}")).collect();
        let deleted = turns_with(Kind::Deleted);
        let mut sql = Sql::new(format!(
            "WITH summed AS (
                SELECT turn_key, file, model,
                    json_array(CAST(total(input) AS INTEGER), CAST(total(output) AS INTEGER),
                        CAST(total(cache_read) AS INTEGER), CAST(total(cache_write) AS INTEGER),
                        CAST(total(cache_1h) AS INTEGER)) AS tokens_used,
                    json_array(CAST(max({CONTEXT}) AS INTEGER), json(iif(fast, 'true', 'false')), sum(cost)) AS billing
                FROM responses GROUP BY file, turn_key, model, fast, cost IS NULL {steps}),
             used AS MATERIALIZED (
                SELECT coalesce(r.turn_key, x.turn_key, (SELECT max(turn_key) FROM transcripts WHERE subagent_id = x.subagent_id)) AS key,
                    x.session, x.first_at, r.model, tokens_used, billing
                FROM summed r LEFT JOIN transcripts x ON x.file = r.file)
             SELECT json_group_array(json_array(session, at, slot, spender, json(tokens_used), json(billing))) FROM (
                SELECT {PLACE} AS session, t.at, iif(t.key IN ({deleted}), NULL, t.slot) AS slot,
                    used.model AS spender, tokens_used, billing
                FROM used JOIN turns t ON t.key = used.key WHERE 1"
        ));
        selection.push_with_trash_to(&mut sql).push(
            " UNION ALL SELECT session, at, NULL, spender, tokens_used, billing FROM (
                SELECT session, first_at AS at, '' AS key, '' AS machine, '' AS cwd, NULL AS own_project, NULL AS visited,
                    '[]' AS changed_files, '{}' AS work, model AS spender, tokens_used, billing
                FROM used WHERE key IS NULL) t WHERE 1",
        );
        selection.push_with_trash_to(&mut sql).push(")");
        self.json_value(sql).await
    }

    /// The latest prompts that are short enough to type again, and every bookmarked one. Newest first.
    pub async fn typed_prompts(&self, filter: &Filter, latest: usize, max_chars: usize) -> Result<Vec<Typed>> {
        let bookmarked = turns_with(Kind::Bookmark);
        let mut sql = Sql::new(format!(
            "SELECT json_group_array(json_array(json_array(id, at, {EDITED_PROMPT}, work ->> 'outcome', key IN ({bookmarked})),
                '' || {SECRETS}) ORDER BY slot DESC)
            FROM turns t JOIN texts USING (slot) WHERE (t.key IN ({bookmarked}) OR (length(prompt) <= {max_chars}
                AND slot > coalesce((SELECT slot FROM turns ORDER BY slot DESC LIMIT 1 OFFSET {latest}), -1)))"
        ));
        self.select(filter).await?.push_to(&mut sql);
        let typed: Vec<(Typed, String)> = self.json_value(sql).await?;
        let shown =
            |(typed, secrets): (Typed, String)| Ok(Typed { text: self.veil(&secrets)?.shown(typed.text), ..typed });
        typed.into_iter().map(shown).collect()
    }

    /// Turns that made a commit whose id starts with `id`, or is the start of it. Newest first.
    pub async fn turns_committing(&self, id: &str) -> Result<Vec<TurnId>> {
        let mut sql = Sql::new(
            "WITH made AS (SELECT key AS turn_key, work FROM turns UNION ALL SELECT turn_key, work FROM transcripts), asked AS (SELECT ",
        );
        sql.push_bind(id).push(
            " AS id) SELECT json_group_array(t.id ORDER BY t.slot DESC) FROM turns t WHERE t.key IN (
                SELECT turn_key FROM made, asked, json_each(work, '$.commits') WHERE instr(work, substr(asked.id, 1, 4))
                    AND (instr(asked.id, value ->> 'id') = 1 OR instr(value ->> 'id', asked.id) = 1))",
        );
        self.select(&Filter::default()).await?.push_to(&mut sql);
        self.json_value(sql).await
    }
}

impl Reader {
    /// One value comes back, since each row would be a trip from another thread.
    pub(super) async fn json_value<T: serde::de::DeserializeOwned>(&self, mut sql: Sql) -> Result<T> {
        let text: String = sql.build_query_scalar().fetch_one(&mut *self.index.connect().await?).await?;
        sql::from_json(&text)
    }
}
