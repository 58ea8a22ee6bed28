//! Text that was deleted, edited out or excluded can live on in a title or a summary. This finds where.

use std::collections::HashMap;

use recall_model::{
    Millis, SessionKey, TurnId,
    text::{has_substance, one_line, retells},
};
use sqlx::{Row, SqliteConnection};

use super::{
    Clause,
    fragments::{EDITED_PROMPT, EDITS, SECRETS, turns_with, turns_with_deleted_part},
    hidden::{Hidden, sessions_begun_in},
};
use crate::{Reader, Result, Veil, index::session_number, library::Kind, sql};

/// Enough to hold any secret that starts within a title.
const TITLE_SOURCE_BYTES: usize = 32 << 10;
const TITLE_CHARS: usize = 100;

/// The prompts of a session, oldest first, split by whether its title may speak of them.
#[derive(Default)]
pub struct Prompts {
    pub kept: Vec<String>,
    pub gone: Vec<String>,
    /// An agent makes its title from the first exchange, in words of its own.
    pub has_lost_opening: bool,
}

impl Prompts {
    /// `given` if it gives nothing away, or else the first prompt that says enough.
    pub fn title(&self, given: Option<&str>, is_chosen: bool, secrets: Vec<String>) -> String {
        let may_use_given = is_chosen || !self.has_lost_opening;
        if let Some(given) = given
            && may_use_given
            && !retells(given, &self.gone, &self.kept)
        {
            return title_from(given, secrets);
        }
        let telling = self
            .kept
            .iter()
            .find(|text| has_substance(text))
            .or_else(|| self.kept.iter().find(|text| !text.is_empty()));
        title_from(telling.map_or("", String::as_str), secrets)
    }
}

impl Reader {
    /// The turns of a session that were deleted or edited, by the ids that their transcripts give them.
    pub async fn withdrawn_turns(&self, session: &SessionKey) -> Result<Vec<TurnId>> {
        let keys =
            Clause::new("SELECT json_group_array(key) FROM turns WHERE key IN (<changed>) AND session = <session>")
                .with("<changed>", deleted_or_edited())
                .with_number("<session>", session_number(session));
        self.json_value(keys.into_sql()).await
    }
}

/// Selects the keys of such turns.
fn deleted_or_edited() -> Clause {
    Clause::new([turns_with(Kind::Deleted), turns_with_deleted_part(), turns_with(Kind::Edit)].join(" UNION "))
}

/// Every title is redacted, since half of a secret could not be recognised later.
pub(super) fn title_from(text: &str, secrets: Vec<String>) -> String {
    let text = text.trim_start();
    let start = &text[..text.floor_char_boundary(TITLE_SOURCE_BYTES)];
    let shown = Veil::knowing(secrets).shown(start.to_owned());
    one_line(recall_agents::headline(&shown), TITLE_CHARS)
}

/// By session, the time from which a summary in it may retell what was withdrawn, or work in another project.
pub(super) async fn since(db: &mut SqliteConnection, hidden: &Hidden) -> Result<HashMap<i64, Millis>> {
    // The index does not know which session a continuation sums up, so it may be any that had worked in its folder.
    let mut sql = Clause::new(
        "WITH RECURSIVE withdrawn (session, at) AS (
            <withdrawn_turns>
            UNION SELECT x.session, 0 FROM withdrawn
                JOIN sessions earlier ON earlier.id = withdrawn.session
                JOIN transcripts x INDEXED BY continuations ON x.is_continuation AND x.agent = earlier.agent
                WHERE x.session != earlier.id AND x.last_at >= earlier.started_at
                    AND EXISTS (SELECT 1 FROM folders WHERE path = x.cwd AND session = earlier.id)
            UNION SELECT fork.id, 0 FROM withdrawn
                JOIN sessions parent ON parent.id = withdrawn.session
                JOIN sessions fork ON fork.forked_from = parent.session_id AND fork.agent = parent.agent)
        SELECT json_group_array(json_array(session, at)) FROM (
            SELECT session, min(at) AS at FROM (
                SELECT session, at FROM withdrawn
                UNION ALL SELECT session, sort_at FROM turns WHERE own_project IS NOT NULL)
            GROUP BY session)",
    )
    .with("<withdrawn_turns>", select_withdrawn(hidden))
    .into_sql();
    let json: String = sql.build_query_scalar().fetch_one(db).await?;
    let by_session: Vec<(i64, Millis)> = sql::from_json(&json)?;
    Ok(by_session.into_iter().collect())
}

/// Selects the session and the time of each turn that is deleted, edited or hidden.
fn select_withdrawn(hidden: &Hidden) -> Clause {
    let changed =
        Clause::new("SELECT session, sort_at FROM turns WHERE key IN (<keys>)").with("<keys>", deleted_or_edited());
    if hidden.is_empty() {
        return changed;
    }
    Clause::new(
        "<changed>
        UNION SELECT session, sort_at FROM turns t
        WHERE t.session IN (
                SELECT session FROM folders WHERE path IN <folders>
                UNION SELECT session FROM turns WHERE key IN <forgotten>
                UNION <hidden_sessions>)
            AND <hidden>",
    )
    .with("<changed>", changed)
    .with_list("<folders>", &hidden.folders)
    .with_list("<forgotten>", &hidden.forgotten)
    .with("<hidden_sessions>", sessions_begun_in(&hidden.folders))
    .with("<hidden>", hidden.condition())
}

/// By session, a title for those of `sessions` whose stored one may be unsafe.
pub(super) async fn titles(
    db: &mut SqliteConnection,
    hidden: &Hidden,
    sessions: &[i64],
) -> Result<HashMap<i64, String>> {
    let mut affected = since(db, hidden).await?;
    let mut titles = HashMap::new();
    for session in sessions {
        if affected.remove(session).is_some() {
            titles.insert(*session, title(db, hidden, *session).await?);
        }
    }
    Ok(titles)
}

async fn title(db: &mut SqliteConnection, hidden: &Hidden, session: i64) -> Result<String> {
    let deleted = turns_with(Kind::Deleted);
    let text = format!(
        "SELECT s.title, s.has_chosen_title, s.forked_from IS NOT NULL AS is_fork, {SECRETS} AS secrets,
            substr(prompt, 1, {TITLE_SOURCE_BYTES}) AS typed,
            substr({EDITED_PROMPT}, 1, {TITLE_SOURCE_BYTES}) AS shown,
            {EDITS} != '{{}}' AS is_edited, t.has_prompt,
            t.own_project IS NOT NULL OR t.key IN ({deleted}) OR <hidden> AS is_gone
        FROM turns t JOIN texts USING (slot) JOIN sessions s ON s.id = t.session
        WHERE t.session = <session>
        ORDER BY t.sort_at, t.key"
    );
    let mut sql = Clause::new(text).with("<hidden>", hidden.condition()).with_number("<session>", session).into_sql();
    let turns = sql.build().fetch_all(db).await?;
    let Some(first) = turns.first() else { return Ok(String::new()) };

    // A fork's opening is in another session.
    let mut prompts = Prompts { has_lost_opening: first.try_get("is_fork")?, ..Prompts::default() };
    let mut is_opening = true;
    for turn in &turns {
        let is_gone: bool = turn.try_get("is_gone")?;
        if is_gone || turn.try_get("is_edited")? {
            prompts.gone.push(turn.try_get("typed")?);
            prompts.has_lost_opening |= is_opening;
        }
        is_opening &= !turn.try_get::<bool, _>("has_prompt")?;
        if !is_gone {
            prompts.kept.push(turn.try_get("shown")?);
        }
    }
    let secrets = sql::from_json(first.try_get("secrets")?)?;
    Ok(prompts.title(first.try_get("title")?, first.try_get("has_chosen_title")?, secrets))
}
