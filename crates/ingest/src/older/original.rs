//! The original Recall: its database of any age, its archive and its spool, all in Claude Code's folder.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use recall_agents::{AgentFolders, Json, is_notification};
use recall_config::{Locations, dates};
use recall_model::{Agent, Millis, Segment, SegmentKind, TurnId, notice};
use recall_store::{
    Result,
    index::Source,
    library::{Fact, Kind, PromptRow},
    older::{OlderDatabase, OlderRow},
    repository::project_of,
};

use super::{Haul, files_under, messages::as_json, reconcile::Reworked};

/// How it writes a prompt's time, in the machine's own zone.
const LOCAL_TIME: &str = "%Y-%m-%dT%H:%M:%S";

pub fn places(locations: &Locations) -> Vec<PathBuf> {
    let folder = locations.usual_folder(Agent::Claude);
    Vec::from_iter(
        ["prompts.db", "recall-archive", "recall-spool"]
            .iter()
            .any(|name| folder.join(name).exists())
            .then_some(folder),
    )
}

pub async fn read(folder: &Path, locations: &Locations) -> Result<Haul> {
    let transcripts = files_under(&folder.join("recall-archive"), ".jsonl.gz").into_iter();
    let mut reader = Reader::default();
    reader.haul.transcripts = transcripts.map(|(path, name)| (path, name.trim_end_matches(".gz").to_owned())).collect();
    let database = folder.join("prompts.db");
    if database.exists()
        && let Err(error) = async { reader.database(&mut OlderDatabase::open(&database).await?, locations).await }.await
    {
        reader.haul.skipped.push(format!("{} cannot be read: {error}", database.display()));
    }
    for (path, name) in files_under(&folder.join("recall-spool").join("prompts"), ".json") {
        if reader.spooled(&path, &name).is_none() {
            reader.haul.skipped.push(format!("{} is not a prompt", path.display()));
        }
    }
    Ok(reader.haul)
}

#[derive(Default)]
struct Reader {
    haul: Haul,
    /// How many prompts each session has had in each second.
    typed_at: HashMap<[String; 2], usize>,
}

impl Reader {
    async fn database(&mut self, db: &mut OlderDatabase, locations: &Locations) -> Result<()> {
        let (mut segments, mut edits) =
            (by_prompt(db.rows("turn_segments").await?), by_prompt(db.rows("segment_edits").await?));
        let (mut bookmarks, mut tagged) =
            (by_prompt(db.rows("prompt_bookmarks").await?), by_prompt(db.rows("prompt_tags").await?));
        let (cached, tags) = (by_prompt(db.rows("prompt_responses").await?), db.rows("tags").await?);
        let mut turns: Vec<(PromptRow, Vec<Segment>)> = Vec::new();
        for row in db.rows("prompts").await? {
            let number = row.get("id");
            let cached = cached.get(number).map_or("", |rows| rows[0].get("response"));
            let legacy = if row.get("response").is_empty() { cached } else { row.get("response") };
            let mut response = kept_segments(segments.remove(number).unwrap_or_default());
            if response.is_empty() && !legacy.trim().is_empty() {
                response
                    .push(Segment { key: format!("older:{number}"), ..Segment::new(SegmentKind::Text, "", legacy) });
            }
            let (is_bookmarked, tagged) =
                (bookmarks.remove(number).is_some(), tagged.remove(number).unwrap_or_default());
            let is_hidden = (row.get("kind") == "system" || is_notification(row.get("prompt")))
                && !is_bookmarked
                && tagged.is_empty();
            let edits = edits.remove(number).unwrap_or_default().into_iter().map(|edit| {
                let key = segment_key(&edit);
                (
                    key.clone(),
                    response.iter().find(|segment| segment.key == key).map(|segment| segment.body.clone()),
                    edit.get("body").to_owned(),
                )
            });
            let edits = edits.collect();
            // What followed a notification is part of the turn that it arrived in.
            let host =
                turns.iter().rposition(|(turn, _)| turn.session_id == row.get("session_id")).filter(|_| is_hidden);
            let id = match host {
                Some(host) => {
                    turns[host].1.extend(
                        [Segment::new(SegmentKind::Notice, notice::TASK, row.get("prompt"))]
                            .into_iter()
                            .chain(response),
                    );
                    turns[host].0.id.clone()
                }
                None if is_hidden && response.is_empty() => continue,
                None => {
                    let prompt = self.prompt(&row);
                    let id = prompt.id.clone();
                    turns.push((prompt, response));
                    id
                }
            };
            let names = tagged.iter().filter_map(|link| tags.iter().find(|tag| tag.get("id") == link.get("tag_id")));
            self.haul
                .facts
                .extend(names.map(|tag| Fact::new(Kind::Tag, id.as_str(), tag.get("name").trim(), Some(""))));
            self.haul.facts.extend(is_bookmarked.then(|| Fact::new(Kind::Bookmark, id.as_str(), "", Some(""))));
            let prompt = host.is_none().then(|| row.get("prompt").trim().to_owned());
            self.haul.reworked.push(Reworked { id, prompt, response: legacy.to_owned(), edits });
        }
        self.haul
            .prompts
            .extend(turns.into_iter().map(|(prompt, response)| PromptRow { response: as_json(&response), ..prompt }));

        let orphans: HashSet<_> =
            [segments, edits, bookmarks, tagged].into_iter().flat_map(HashMap::into_keys).collect();
        self.haul.skipped.extend(
            (!orphans.is_empty())
                .then(|| format!("what was left behind by {} prompts that you deleted there", orphans.len())),
        );
        for alias in db.rows("cwd_aliases").await? {
            let project =
                project_of(alias.get("cwd").as_ref(), &locations.home).map(|project| project.display().to_string());
            // A repository's own alias wins over that of a folder in it.
            let (project, name) = (project.as_deref().unwrap_or(alias.get("cwd")), Some(alias.get("alias")));
            let position = if project == alias.get("cwd") { self.haul.facts.len() } else { 0 };
            self.haul.facts.insert(position, Fact::new(Kind::Alias, project, "", name));
        }
        Ok(())
    }

    fn prompt(&mut self, row: &OlderRow) -> PromptRow {
        // Its fuzzy match can name a record with quite another text.
        let uuid = Some(row.get("msg_uuid"))
            .filter(|uuid| !uuid.is_empty() && matches!(row.get("match_kind"), "exact" | "uuid"));
        PromptRow {
            same_as: uuid.map(|uuid| TurnId::of_transcript(Agent::Claude, &[uuid])),
            ..self.row(["session_id", "cwd", "cc_turn_id", "created_at", "prompt"].map(|column| row.get(column)))
        }
    }

    /// A prompt gets the same id from the spool as from the row that it later becomes.
    fn row(&mut self, [session_id, cwd, prompt_id, created_at, text]: [&str; 5]) -> PromptRow {
        let earlier = self.typed_at.entry([session_id, created_at].map(str::to_owned)).or_default();
        *earlier += 1;
        PromptRow {
            id: TurnId::of_older_tool("recall", &[session_id, created_at, &earlier.to_string()]),
            source: Source::OlderHook.key().to_owned(),
            machine: String::new(),
            agent: Agent::Claude,
            session_id: if session_id.is_empty() { "unknown" } else { session_id }.to_owned(),
            cwd: cwd.to_owned(),
            prompt_id: Some(prompt_id.to_owned()).filter(|id| !id.is_empty()),
            at: local_time(created_at).unwrap_or(0),
            text: text.trim().to_owned(),
            response: None,
            same_as: None,
        }
    }

    fn spooled(&mut self, path: &Path, name: &str) -> Option<()> {
        let (text, at) = (fs_err::read_to_string(path).ok()?, name.split('-').next()?.parse::<i64>().ok()? / 1_000_000);
        let payload = Json::parse(text.trim())?.object();
        let [session_id, cwd, prompt_id] = ["session_id", "cwd", "prompt_id"].map(|key| payload.get(key).text());
        let (prompt, created_at) = (payload.get("prompt").string()?, dates::local(at).strftime(LOCAL_TIME).to_string());
        // The hook may have died between inserting the row and removing the file.
        let is_in_database = |row: &PromptRow| {
            row.session_id == session_id
                && row.text == prompt.trim()
                && row.at % 1000 == 0
                && (row.at - at).abs() < 2000
        };
        if !is_notification(&prompt) && !self.haul.prompts.iter().any(is_in_database) {
            let row = self.row([&session_id, &cwd, &prompt_id, &created_at, &prompt]);
            self.haul.prompts.push(PromptRow { at, ..row });
        }
        Some(())
    }
}

/// With the zone's offset on that date, not today's.
fn local_time(text: &str) -> Option<Millis> {
    let local = || {
        text.parse::<jiff::civil::DateTime>()
            .ok()?
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .ok()
            .map(|time| time.timestamp())
    };
    text.parse().ok().or_else(local).map(jiff::Timestamp::as_millisecond)
}

fn by_prompt(rows: Vec<OlderRow>) -> HashMap<String, Vec<OlderRow>> {
    let mut groups: HashMap<String, Vec<OlderRow>> = HashMap::new();
    rows.into_iter().for_each(|row| groups.entry(row.get("prompt_id").to_owned()).or_default().push(row));
    groups
}

fn segment_key(row: &OlderRow) -> String {
    format!("{}:{}", row.get("src_uuid"), row.get("block_idx"))
}

fn kept_segments(mut rows: Vec<OlderRow>) -> Vec<Segment> {
    rows.sort_by_key(|row| row.get("seq").parse::<i64>().unwrap_or(0));
    let segment = |row: &OlderRow| {
        let (kind, name) = match row.get("kind") {
            "text" => (SegmentKind::Text, ""),
            "tool_use" => (SegmentKind::ToolUse, row.get("name")),
            "tool_result" => (SegmentKind::ToolResult, row.get("name")),
            "interrupt" => (SegmentKind::Interrupt, ""),
            _ => (SegmentKind::Notice, notice::MESSAGE),
        };
        let body = if row.get("body").is_empty() { row.get("preview") } else { row.get("body") };
        Segment {
            key: segment_key(row),
            call_id: row.get("tool_id").to_owned(),
            is_error: row.get("is_error") == "1",
            ..Segment::new(kind, name, body)
        }
    };
    rows.iter().map(segment).collect()
}
