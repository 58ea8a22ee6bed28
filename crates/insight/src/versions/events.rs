//! All that some turns tell of one file, in order: its edits, its whole copies, and whatever may have changed it unseen.

use futures::{StreamExt, TryStreamExt, stream};
use recall_agents::{made_edits, shell};
use recall_archive::Rule;
use recall_history::{Content, Verbatim, content};
use recall_model::{Action, FileEdit, FileNote, FileRecord, Filter, Millis, Segment, TurnSummary};
use recall_store::Result;

use crate::blame::{Place, full_path};

const TURNS_AT_ONCE: usize = 4;
/// The backups that go with a prompt are made within this time of it.
const AROUND_PROMPT: Millis = 2000;

pub struct Event {
    /// Its position among the turns.
    pub turn: usize,
    pub path: String,
    /// Names the session and the branch that it was made in.
    pub sitting: String,
    pub edit: FileEdit,
    pub record: FileRecord,
    /// The agent's backup of the file as this edit found it.
    pub backup: Option<Vec<u8>>,
    /// Nothing that could have changed the file came between the edit before and this one.
    pub is_undisturbed: bool,
}

/// What one turn tells.
#[derive(Default)]
struct Told {
    events: Vec<Event>,
    /// Since its last edit.
    is_disturbed: bool,
}

/// `turns` are oldest first.
pub async fn read(history: &Verbatim, place: &Place, turns: &[TurnSummary], forgotten: &Rule) -> Result<Vec<Event>> {
    let reads: Vec<_> =
        turns.iter().enumerate().map(|(position, turn)| read_turn(history, place, turn, position)).collect();
    let told: Vec<Told> = stream::iter(reads).buffered(TURNS_AT_ONCE).try_collect().await?;

    let mut events = Vec::new();
    let mut quiet_turn: Option<&TurnSummary> = None;
    for (turn, mut own) in turns.iter().zip(told) {
        if let Some(first) = own.events.first_mut().filter(|first| first.is_undisturbed) {
            first.is_undisturbed = match quiet_turn {
                Some(quiet) => follows_directly(history, quiet, turn, forgotten).await?,
                None => false,
            };
        }
        quiet_turn = (!own.is_disturbed).then_some(turn);
        events.extend(own.events);
    }
    Ok(events)
}

async fn follows_directly(
    history: &Verbatim,
    earlier: &TurnSummary,
    turn: &TurnSummary,
    forgotten: &Rule,
) -> Result<bool> {
    let session = turn.session();
    if earlier.session() != session || earlier.rewound {
        return Ok(false);
    }
    // A turn that was deleted or forgotten leaves no gap that would show.
    let in_trash = Filter { deleted: true, ..Filter::of_session(&session) };
    if forgotten.touches(&session) || history.count_turns(&in_trash).await? > 0 {
        return Ok(false);
    }
    Ok(history.place(turn).await?.previous.as_ref() == Some(&earlier.id))
}

async fn read_turn(history: &Verbatim, place: &Place, turn: &TurnSummary, position: usize) -> Result<Told> {
    let mut content = content(history, &turn.id).await?;
    content.drop_withdrawn();

    let mut told = Told::default();
    for call in Segment::walk(&content.segments) {
        told.follow(call, place, turn, position);
    }
    let is_of_file = |note: &FileNote| matches!(note, FileNote::ChangedOutside { path } if place.is(path, turn));
    if content.is_damaged || content.file_notes.iter().any(is_of_file) {
        told.is_disturbed = true;
        told.events.iter_mut().for_each(|event| event.is_undisturbed = false);
    }
    if let Some(first) = told.events.first_mut()
        && let Some(name) = backup_name(&content, first, turn)
    {
        first.backup = history.backup(&turn.id, name).await?;
    }
    Ok(told)
}

impl Told {
    fn follow(&mut self, call: &Segment, place: &Place, turn: &TurnSummary, position: usize) {
        let edits = made_edits(call);
        let is_by_shell = call.edits.is_empty();
        for edit in edits.iter().filter(|edit| place.is(&edit.path, turn)) {
            // The shell may have expanded a here-document.
            let plain = FileRecord {
                changes: Vec::from_iter((!is_by_shell).then(|| edit.change.clone())),
                ..FileRecord::default()
            };
            let record = call.file_record.as_deref().filter(|_| edits.len() == 1).cloned().unwrap_or(plain);
            self.events.push(Event {
                turn: position,
                path: full_path(&edit.path, turn),
                sitting: format!("{} {}", turn.session(), turn.branch.as_deref().unwrap_or_default()),
                edit: edit.clone(),
                record,
                backup: None,
                is_undisturbed: !std::mem::take(&mut self.is_disturbed),
            });
        }

        self.is_disturbed |= match &call.call.action {
            Action::Shell { command, .. } => call.edits.is_empty() && may_write(command),
            // An agent is made to read a file again when it has changed since the last turn.
            Action::Read { path } => self.events.is_empty() && place.is(path, turn),
            Action::Other | Action::CommandLine { .. } => call.name.starts_with("mcp__"),
            _ => false,
        };
    }
}

fn may_write(command: &str) -> bool {
    let without_harmless = command.replace("2>&1", "").replace(">/dev/null", "");
    without_harmless.contains('>')
        || command.contains("tee ")
        || shell::steps(command).iter().any(shell::Step::does_work)
}

/// Of the backup that shows the file as the turn's first edit found it.
fn backup_name<'a>(content: &'a Content, first: &Event, turn: &TurnSummary) -> Option<&'a str> {
    content.file_notes.iter().find_map(|note| {
        let FileNote::Backup(backup) = note else { return None };
        let is_in_turn = backup.at >= turn.at - AROUND_PROMPT;
        let is_from_prompt = first.is_undisturbed && backup.at <= turn.at + AROUND_PROMPT && backup.at < turn.ended_at;
        let fits =
            is_in_turn && (backup.is_before_edit || is_from_prompt) && full_path(&backup.path, turn) == first.path;
        fits.then_some(backup.name.as_str())
    })
}
