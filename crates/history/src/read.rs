//! Reads a turn back from the archive. The index holds only where its bytes are, so they are
//! parsed again, this time with every body.

use std::{
    collections::HashMap,
    io::{self, Read},
};

use recall_agents::{MAX_LINE_BYTES, Parsed, describe_calls, read_span};
use recall_archive::{ArchiveReader, ByteReader, FileKey};
use recall_config::private::if_present;
use recall_model::{
    FileNote, Segment, SegmentKind, TurnId,
    lineage::{key_in_part, split_part},
    notice,
};
use recall_store::{Result, SubagentFile, TurnSource, Veil, index::RESCUED, library::Fact};
use tokio::task::spawn_blocking;

use crate::{
    History, Verbatim,
    subagents::{Subagent, nest},
};

const DAMAGE_NOTICE: &str = "Part of this turn is damaged in the archive. Run `recall verify`.";
const RESCUE_NOTICE: &str = "The archive lost this turn. Only its prose and its tools' input were saved.";
const DELETED_PART: &str = "A part of this turn was deleted. `recall undelete` brings it back.";
const WITHHELD_SUMMARY: &str =
    "(left out, as it may retell text that was deleted or edited, or work in another project)";

/// A turn's whole content.
#[derive(Clone, Debug, Default)]
pub struct Content {
    /// As it was typed, until [`Self::drop_withdrawn`].
    pub prompt: String,
    pub segments: Vec<Segment>,
    /// A transcript holds the turn, and every line of it was understood.
    pub is_fully_read: bool,
    /// Some of its archived bytes are lost.
    pub is_damaged: bool,
    pub file_notes: Vec<FileNote>,
    edited_prompt: Option<String>,
    follows_withdrawn: bool,
}

impl Content {
    /// Leaves only what stands: no text that was edited out, and no summary that may retell it or a deleted turn.
    pub fn drop_withdrawn(&mut self) {
        if let Some(edited) = self.edited_prompt.take() {
            self.prompt = edited;
        }
        for segment in &mut self.segments {
            if segment.original.take().is_some() {
                segment.edits.clear();
                segment.file_record = None;
            }
            if self.follows_withdrawn && segment.kind == SegmentKind::Notice && segment.name == notice::COMPACTION {
                WITHHELD_SUMMARY.clone_into(&mut segment.body);
            }
        }
    }

    /// Lays a person's edits over it.
    pub(crate) fn edited(mut self, source: &TurnSource) -> Self {
        self.follows_withdrawn = source.follows_withdrawn;
        self.edited_prompt = source.edits.get(Fact::PROMPT).cloned();
        self.segments = without_deleted_parts(self.segments, source);
        for segment in &mut self.segments {
            if let Some(edit) = source.edits.get(&segment.key) {
                segment.original = Some(std::mem::replace(&mut segment.body, edit.clone()));
            }
        }
        self
    }
}

/// A notice stands for each part that went to the trash while it still counted as a turn.
fn without_deleted_parts(segments: Vec<Segment>, source: &TurnSource) -> Vec<Segment> {
    let mut kept = Vec::new();
    let mut previous_part = None;
    for segment in segments {
        let part = split_part(&segment.key).map(|(part, _)| part);
        let is_deleted = part.is_some_and(|part| source.edits.contains_key(&key_in_part(part, "")));
        if !is_deleted {
            kept.push(segment);
        } else if part != previous_part {
            kept.push(Segment::new(SegmentKind::Notice, notice::MESSAGE, DELETED_PART));
        }
        previous_part = part;
    }
    kept
}

/// With a person's edits laid over the segments. A redacted handle gives only what stands.
pub async fn content(history: &History, id: &TurnId) -> Result<Content> {
    Contents::expecting(history, Vec::new()).read(id).await
}

/// Reads many turns for about the cost of reading their files once.
pub struct Contents<'a> {
    history: &'a History,
    expected: std::vec::IntoIter<TurnId>,
    looked_up: HashMap<TurnId, TurnSource>,
    /// The file of the last turn that was read.
    open: Option<OpenFile>,
}

struct OpenFile {
    key: FileKey,
    reader: ByteReader,
}

impl OpenFile {
    /// `None` if the archive does not have it.
    fn open(archive: &ArchiveReader, key: &FileKey) -> io::Result<Option<Self>> {
        let archived = if_present(archive.read(key))?;
        Ok(archived.map(|archived| Self { key: key.clone(), reader: archived.whole_reader() }))
    }

    fn can_read(&self, turn: &TurnSource) -> bool {
        turn.file.as_ref() == Some(&self.key) && self.reader.lost_bytes() == 0 && self.reader.length() >= turn.span.end
    }
}

impl<'a> Contents<'a> {
    /// `ids` are the turns that will be asked for, in that order.
    pub fn expecting(history: &'a History, ids: Vec<TurnId>) -> Self {
        Self { history, expected: ids.into_iter(), looked_up: HashMap::new(), open: None }
    }

    /// As [`content`] gives it.
    pub async fn read(&mut self, id: &TurnId) -> Result<Content> {
        let source = self.source(id).await?;
        self.read_from(&source).await
    }

    pub async fn source(&mut self, id: &TurnId) -> Result<TurnSource> {
        const AT_ONCE: usize = 1000;
        if !self.looked_up.contains_key(id) && self.expected.len() > 0 {
            let next: Vec<TurnId> = self.expected.by_ref().take(AT_ONCE).collect();
            let sources = self.history.sources_of(&next).await?;
            self.looked_up.extend(sources.into_iter().map(|source| (source.id.clone(), source)));
        }
        match self.looked_up.remove(id) {
            Some(source) => Ok(source),
            None => self.history.source(id).await,
        }
    }

    pub async fn read_from(&mut self, source: &TurnSource) -> Result<Content> {
        let mut open = self.open.take().filter(|open| open.can_read(source));
        let archive = self.history.archive.clone();
        let turn = source.clone();
        let read = move || {
            if open.is_none()
                && let Some(file) = &turn.file
            {
                open = OpenFile::open(&archive, file)?;
            }
            let content = from_archive(&archive, &turn, open.as_mut().map(|open| &mut open.reader))?;
            io::Result::Ok((content, open))
        };
        let (content, open) = spawn_blocking(read).await??;
        self.open = open;
        complete(self.history, source, content).await
    }
}

/// Adds what the index and the library have of a turn to what the archive gave.
async fn complete(history: &History, source: &TurnSource, mut content: Content) -> Result<Content> {
    if content.is_damaged
        && let Some(file) = &source.file
    {
        history.archive.met_damage(file);
    }
    if content.prompt.is_empty() || content.is_damaged {
        content.prompt.clone_from(&source.prompt);
    }
    if source.file.is_none() || content.is_damaged {
        content.segments.extend(history.kept_response(source).await?);
    }
    if source.file.is_none() && content.segments.iter().any(|segment| segment.key.starts_with(RESCUED)) {
        content.segments.push(Segment::new(SegmentKind::Notice, notice::ERROR, RESCUE_NOTICE));
    }

    let mut content = content.edited(source);
    if source.veil.is_redacting() {
        content.drop_withdrawn();
    }
    source.veil.apply(&mut content.prompt);
    redact(&mut content.segments, &source.veil);
    // After redacting, or a summary drawn from the input could show a secret that was found there only by its key.
    describe_calls(source.session.agent, &mut content.segments);
    Ok(content)
}

fn redact(segments: &mut [Segment], veil: &Veil) {
    for segment in segments.iter_mut().filter(|segment| segment.kind != SegmentKind::Image) {
        for edit in &mut segment.edits {
            veil.apply_to_change(&mut edit.change);
        }
        if veil.hides_anything() {
            segment.file_record = None;
        }
        veil.apply(&mut segment.body);
        veil.apply(&mut segment.call.folder);
        if let Some(original) = &mut segment.original {
            veil.apply(original);
        }
        redact(&mut segment.segments, veil);
    }
}

/// `open` is a reader that is already on the turn's file.
pub(crate) fn from_archive(
    archive: &ArchiveReader,
    source: &TurnSource,
    open: Option<&mut ByteReader>,
) -> io::Result<Content> {
    let mut content = match &source.file {
        Some(file) => own_content(archive, source, file, open)?,
        None => Content { prompt: source.prompt.clone(), ..Content::default() },
    };

    let mut subagents = Vec::new();
    for SubagentFile { id, file } in &source.subagents {
        let Some(archived) = if_present(archive.read(file))? else {
            content.is_damaged = true;
            continue;
        };
        let work = parse(archive, source, file, &mut archived.whole_reader())?;
        content.is_damaged |= work.is_damaged;
        subagents.push(Subagent { id: id.clone(), segments: work.segments });
    }

    nest(&mut content.segments, subagents);
    if content.is_damaged {
        content.segments.push(damage_notice());
    }
    Ok(content)
}

/// Without its subagents.
fn own_content(
    archive: &ArchiveReader,
    source: &TurnSource,
    file: &FileKey,
    open: Option<&mut ByteReader>,
) -> io::Result<Content> {
    let mut opened = None;
    let reader = match open {
        Some(reader) => reader,
        None => match if_present(archive.read(file))? {
            Some(archived) => opened.insert(archived.whole_reader()),
            None => return Ok(Content { is_damaged: true, ..Content::default() }),
        },
    };

    reader.move_to(source.span.clone());
    let mut content = parse(archive, source, file, reader)?;
    content.is_damaged |= reader.length() < source.span.end;
    Ok(content)
}

fn damage_notice() -> Segment {
    Segment::new(SegmentKind::Notice, notice::ERROR, DAMAGE_NOTICE)
}

fn parse(archive: &ArchiveReader, source: &TurnSource, file: &FileKey, reader: &mut ByteReader) -> io::Result<Content> {
    let lost_before = reader.lost_bytes();
    // A span is read whole, as one turn, which the parser gives as its `rest`.
    let Parsed { rest: mut turn, account, .. } = read_span(source.session.agent, file.path(), &mut *reader)?;
    for segment in &mut turn.segments {
        if let Some(name) = &segment.spill
            && let Some(body) = spilled_body(archive, source, file, name)?
        {
            segment.body = body;
        }
    }

    let is_damaged = reader.lost_bytes() > lost_before;
    let is_fully_read = account.used > 0 && account.unknown + account.damaged + account.oversized == 0;
    Ok(Content {
        prompt: turn.prompt.text,
        segments: turn.segments,
        file_notes: turn.file_notes,
        is_fully_read,
        is_damaged,
        ..Content::default()
    })
}

impl Verbatim {
    /// The backup of a file that a turn's records name. `None` if it was never archived, or is not whole.
    pub async fn backup(&self, turn: &TurnId, name: &str) -> Result<Option<Vec<u8>>> {
        let TurnSource { session, file, .. } = self.source(turn).await?;
        let path = recall_agents::of(session.agent).files().backup_path(&session.session_id, name);
        let Some(key) = file.zip(path).and_then(|(file, path)| file.sibling(&path)) else { return Ok(None) };
        let Some(archived) = self.archive.read_from_any_machine(&key)? else { return Ok(None) };

        let length = archived.length();
        let mut reader = archived.reader(0..MAX_LINE_BYTES, None);
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        let is_whole = reader.lost_bytes() == 0 && bytes.len() as u64 == length;
        Ok((is_whole && !bytes.is_empty()).then_some(bytes))
    }
}

/// A body that the agent moved out of the transcript `file`, into a side file.
///
/// `None` if that cannot be opened. The transcript's own shorter text is then still worth showing.
fn spilled_body(
    archive: &ArchiveReader,
    source: &TurnSource,
    file: &FileKey,
    name: &str,
) -> io::Result<Option<String>> {
    let path =
        recall_agents::of(source.session.agent).files().spill_path(file.path(), &source.session.session_id, name);
    let Some(key) = file.sibling(&path) else { return Ok(None) };
    let Ok(Some(spilled)) = archive.read_from_any_machine(&key) else { return Ok(None) };
    if spilled.length() == 0 {
        return Ok(None);
    }

    let mut bytes = Vec::new();
    spilled.reader(0..MAX_LINE_BYTES, None).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}
