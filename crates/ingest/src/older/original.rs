//! The original Recall: its database of any age, its archive and its spool, all in Claude Code's folder.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use recall_agents::{AgentFolders, Json};
use recall_config::{Locations, dates};
use recall_model::{Agent, Millis, Segment, SegmentKind, TurnId, notice};
use recall_store::{
    Result,
    index::SightingSource,
    library::{Fact, Kind, PromptRow},
    older::{OlderDatabase, OlderRow},
    repository::project_of,
};

use super::{
    Haul, NamedFile, files_under,
    messages::as_json,
    reconcile::{Reworked, SegmentEdit},
};
use crate::sources::NANOS_PER_MILLI;

/// How it writes a prompt's time, in the machine's own zone.
const LOCAL_TIME: &str = "%Y-%m-%dT%H:%M:%S";
const SECOND: Millis = 1000;

pub fn places(locations: &Locations) -> Vec<PathBuf> {
    let folder = locations.usual_folder(Agent::Claude).unwrap_or_default();
    let has_data = ["prompts.db", "recall-archive", "recall-spool"].iter().any(|name| folder.join(name).exists());
    if has_data { vec![folder] } else { Vec::new() }
}

pub async fn read(folder: &Path, locations: &Locations) -> Result<Haul> {
    let mut reader = RowReader::default();
    for NamedFile { path, name } in files_under(&folder.join("recall-archive"), ".jsonl.gz") {
        reader.haul.transcripts.push(NamedFile { path, name: name.trim_end_matches(".gz").to_owned() });
    }

    let database = folder.join("prompts.db");
    if database.exists()
        && let Err(error) = reader.database(&database, locations).await
    {
        reader.haul.skipped.push(format!("{} cannot be read: {error}", database.display()));
    }

    for NamedFile { path, name } in files_under(&folder.join("recall-spool").join("prompts"), ".json") {
        if reader.spooled(&path, &name).is_none() {
            reader.haul.skipped.push(format!("{} is not a prompt", path.display()));
        }
    }
    Ok(reader.haul)
}

/// A table's rows, by the number of their prompt.
type ByPrompt = HashMap<String, Vec<OlderRow>>;

/// The tables that add to a prompt. Its rows are taken out as it is read, so those that are left have lost theirs.
struct Attachments {
    segments: ByPrompt,
    edits: ByPrompt,
    bookmarks: ByPrompt,
    tagged: ByPrompt,
    cached_responses: ByPrompt,
    tags: Vec<OlderRow>,
}

/// What those tables hold of one prompt.
struct Attached {
    response: Vec<Segment>,
    /// The response as one text, as early versions kept it.
    legacy_response: String,
    edits: Vec<SegmentEdit>,
    is_bookmarked: bool,
    tag_links: Vec<OlderRow>,
}

impl Attachments {
    async fn load(db: &mut OlderDatabase) -> Result<Self> {
        let segments = by_prompt(db.rows("turn_segments").await?);
        let edits = by_prompt(db.rows("segment_edits").await?);
        let bookmarks = by_prompt(db.rows("prompt_bookmarks").await?);
        let tagged = by_prompt(db.rows("prompt_tags").await?);
        let cached_responses = by_prompt(db.rows("prompt_responses").await?);
        let tags = db.rows("tags").await?;
        Ok(Self { segments, edits, bookmarks, tagged, cached_responses, tags })
    }

    fn take(&mut self, prompt: &OlderRow) -> Attached {
        let number = prompt.get("id");
        let cached = self.cached_responses.get(number).map_or("", |rows| rows[0].get("response"));
        let legacy = if prompt.get("response").is_empty() { cached } else { prompt.get("response") };

        let mut response = kept_segments(self.segments.remove(number).unwrap_or_default());
        if response.is_empty() && !legacy.trim().is_empty() {
            response.push(Segment { key: format!("older:{number}"), ..Segment::new(SegmentKind::Text, "", legacy) });
        }
        let edit_rows = self.edits.remove(number).unwrap_or_default();
        let edits = edit_rows.iter().map(|edit| segment_edit(edit, &response)).collect();

        let is_bookmarked = self.bookmarks.remove(number).is_some();
        let tag_links = self.tagged.remove(number).unwrap_or_default();
        Attached { response, legacy_response: legacy.to_owned(), edits, is_bookmarked, tag_links }
    }

    fn tag_name(&self, link: &OlderRow) -> Option<&str> {
        let tag = self.tags.iter().find(|tag| tag.get("id") == link.get("tag_id"))?;
        Some(tag.get("name").trim())
    }

    /// How many prompts are gone and have left rows behind.
    fn count_orphans(self) -> usize {
        let tables = [self.segments, self.edits, self.bookmarks, self.tagged];
        let numbers: HashSet<String> = tables.into_iter().flat_map(HashMap::into_keys).collect();
        numbers.len()
    }
}

struct Turn {
    prompt: PromptRow,
    response: Vec<Segment>,
}

/// A prompt as its hook saw it.
struct Typed<'a> {
    session_id: &'a str,
    cwd: &'a str,
    prompt_id: &'a str,
    created_at: &'a str,
    text: &'a str,
}

#[derive(Default)]
struct RowReader {
    haul: Haul,
    /// How many prompts each session has had in each second.
    typed_at: HashMap<[String; 2], usize>,
}

impl RowReader {
    async fn database(&mut self, path: &Path, locations: &Locations) -> Result<()> {
        let mut db = OlderDatabase::open(path).await?;
        let mut attachments = Attachments::load(&mut db).await?;

        let mut turns = Vec::new();
        for row in db.rows("prompts").await? {
            self.add_prompt(&row, &mut attachments, &mut turns);
        }
        for Turn { prompt, response } in turns {
            self.haul.prompts.push(PromptRow { response: as_json(&response), ..prompt });
        }

        let orphans = attachments.count_orphans();
        if orphans > 0 {
            self.haul.skipped.push(format!("what was left behind by {orphans} prompts that you deleted there"));
        }
        for alias in db.rows("cwd_aliases").await? {
            self.add_alias(&alias, locations);
        }
        Ok(())
    }

    fn add_prompt(&mut self, row: &OlderRow, attachments: &mut Attachments, turns: &mut Vec<Turn>) {
        let Attached { response, legacy_response, edits, is_bookmarked, tag_links } = attachments.take(row);
        let text = row.get("prompt");
        let is_notice = row.get("kind") == "system" || is_notification(text);
        let is_hidden = is_notice && !is_bookmarked && tag_links.is_empty();

        let (id, own_prompt) = if is_hidden
            && let Some(host) = turns.iter_mut().rfind(|turn| turn.prompt.session_id == row.get("session_id"))
        {
            // What followed a notification is part of the turn that it arrived in.
            host.response.push(Segment::new(SegmentKind::Notice, notice::TASK, text));
            host.response.extend(response);
            (host.prompt.id.clone(), None)
        } else if is_hidden && response.is_empty() {
            return;
        } else {
            let prompt = self.prompt(row);
            let id = prompt.id.clone();
            turns.push(Turn { prompt, response });
            (id, Some(text.trim().to_owned()))
        };

        for name in tag_links.iter().filter_map(|link| attachments.tag_name(link)) {
            self.haul.facts.push(Fact::new(Kind::Tag, id.as_str(), name, Some("")));
        }
        if is_bookmarked {
            self.haul.facts.push(Fact::new(Kind::Bookmark, id.as_str(), "", Some("")));
        }
        self.haul.reworked.push(Reworked { id, prompt: own_prompt, response: legacy_response, edits });
    }

    fn add_alias(&mut self, alias: &OlderRow, locations: &Locations) {
        let folder = alias.get("cwd");
        let project = project_of(folder.as_ref(), &locations.home).map(|project| project.display().to_string());
        let project = project.as_deref().unwrap_or(folder);
        // A repository's own alias wins over that of a folder in it.
        let position = if project == folder { self.haul.facts.len() } else { 0 };
        self.haul.facts.insert(position, Fact::new(Kind::Alias, project, "", Some(alias.get("alias"))));
    }

    fn prompt(&mut self, row: &OlderRow) -> PromptRow {
        let mut prompt = self.row(&Typed {
            session_id: row.get("session_id"),
            cwd: row.get("cwd"),
            prompt_id: row.get("cc_turn_id"),
            created_at: row.get("created_at"),
            text: row.get("prompt"),
        });
        // Its fuzzy match can name a record with quite another text.
        let uuid = row.get("msg_uuid");
        if !uuid.is_empty() && matches!(row.get("match_kind"), "exact" | "uuid") {
            prompt.same_as = Some(TurnId::of_transcript(Agent::Claude, &[uuid]));
        }
        prompt
    }

    /// A prompt gets the same id from the spool as from the row that it later becomes.
    fn row(&mut self, typed: &Typed<'_>) -> PromptRow {
        let &Typed { session_id, cwd, prompt_id, created_at, text } = typed;
        let count = self.typed_at.entry([session_id, created_at].map(str::to_owned)).or_default();
        *count += 1;
        PromptRow {
            id: TurnId::of_older_tool("recall", &[session_id, created_at, &count.to_string()]),
            source: SightingSource::OlderHook.key().to_owned(),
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

    /// `None` if the file is not a prompt. Its name starts with the time in nanoseconds.
    fn spooled(&mut self, path: &Path, name: &str) -> Option<()> {
        let text = fs_err::read_to_string(path).ok()?;
        let nanos: i64 = name.split('-').next()?.parse().ok()?;
        let at = nanos / NANOS_PER_MILLI;
        let payload = Json::parse(text.trim())?.object();
        let session_id = payload.get("session_id").text();
        let prompt = payload.get("prompt").string()?;

        // The hook may have died between inserting the row and removing the file. A row's time is in whole seconds.
        let is_in_database = |row: &PromptRow| {
            row.session_id == session_id
                && row.text == prompt.trim()
                && row.at % SECOND == 0
                && (row.at - at).abs() < 2 * SECOND
        };
        if !is_notification(&prompt) && !self.haul.prompts.iter().any(is_in_database) {
            let row = self.row(&Typed {
                session_id: &session_id,
                cwd: &payload.get("cwd").text(),
                prompt_id: &payload.get("prompt_id").text(),
                created_at: &dates::local(at).strftime(LOCAL_TIME).to_string(),
                text: &prompt,
            });
            self.haul.prompts.push(PromptRow { at, ..row });
        }
        Some(())
    }
}

/// With the zone's offset on that date, not today's.
fn local_time(text: &str) -> Option<Millis> {
    if let Ok(exact) = text.parse::<jiff::Timestamp>() {
        return Some(exact.as_millisecond());
    }
    let civil: jiff::civil::DateTime = text.parse().ok()?;
    let zoned = civil.to_zoned_datetime(jiff::tz::TimeZone::system()).ok()?;
    Some(zoned.timestamp().as_millisecond())
}

fn by_prompt(rows: Vec<OlderRow>) -> ByPrompt {
    let mut groups = ByPrompt::new();
    for row in rows {
        groups.entry(row.get("prompt_id").to_owned()).or_default().push(row);
    }
    groups
}

fn segment_edit(row: &OlderRow, response: &[Segment]) -> SegmentEdit {
    let key = segment_key(row);
    let before = response.iter().find(|segment| segment.key == key).map(|segment| segment.body.clone());
    SegmentEdit { key, before, after: row.get("body").to_owned() }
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

fn is_notification(text: &str) -> bool {
    recall_agents::of(Agent::Claude).typed_part(text.trim_start()).is_none()
}
