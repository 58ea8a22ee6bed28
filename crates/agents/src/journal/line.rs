//! One line of a journal. This is a stored format.
//!
//! ```text
//! {"kind":"session","session":"s1","timestamp":1798282573115,"cwd":"/shop","record":{"branch":"main"}}
//! {"kind":"message","key":"m1","turn":"m1","opens":true,"timestamp":1798282573115,"cwd":"/shop","record":{…}}
//! {"kind":"message","key":"m2","turn":"m1","timestamp":1798282576075,"record":{…}}
//! {"kind":"deleted","turn":"m1","keys":["m2"]}
//! ```
//!
//! Whatever a person or an agent wrote is inside `record`, which is emptied when its turn is forgotten.

use std::borrow::Cow;

use recall_model::Millis;

use crate::{Json, Object, RecordShape, builder::Builder, is_blanked};

/// The kinds of line that Recall writes itself. Any other is named by its agent's folder.
pub(super) mod kind {
    /// The header.
    pub const SESSION: &str = "session";
    pub const TITLE: &str = "title";
    /// The agent's own record of the session as a whole.
    pub const ABOUT: &str = "about";
    /// A line of the agent's file that is not JSON.
    pub const DAMAGED: &str = "damaged";
}

pub const SHAPE: RecordShape = RecordShape {
    structure: &["kind", "key", "keys", "turn", "subagent", "session", "forked_from", "timestamp"],
    payloads: &["record"],
    header: &[],
    folder: "cwd",
    own_marks: &[],
    report_tags: &[],
};

/// What became of a record. A line of this kind sets it for the records that it lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    #[default]
    Standing,
    /// The agent still has it, and has gone back to before it.
    Undone,
    /// Only the journal has it.
    Deleted,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Standing => "standing",
            Self::Undone => "undone",
            Self::Deleted => "deleted",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Standing, Self::Undone, Self::Deleted].into_iter().find(|state| state.name() == name)
    }
}

pub struct Line<'a> {
    pub kind: Cow<'a, str>,
    /// Tells it from the other records of its turn.
    pub key: Cow<'a, str>,
    /// Empty before the first prompt.
    pub turn: Cow<'a, str>,
    /// It is the prompt of its turn.
    pub opens: bool,
    /// The subagent whose work it is. Empty for the session's own.
    pub subagent: Cow<'a, str>,
    /// The agent's own record.
    pub record: Json<'a>,
    pub(super) fields: Object<'a>,
    pub(super) source: &'a str,
    pub(super) offset: u64,
}

impl<'a> Line<'a> {
    /// `None` if it is damaged.
    pub(super) fn parse(bytes: &'a [u8], offset: u64) -> Option<Self> {
        let source = simdutf8::basic::from_utf8(bytes).ok()?.trim_ascii_end();
        let fields: Object<'a> = serde_json::from_str(source).ok()?;
        Some(Self {
            kind: fields.get("kind").text(),
            key: fields.get("key").text(),
            turn: fields.get("turn").text(),
            opens: fields.get("opens").is_true(),
            subagent: fields.get("subagent").text(),
            record: fields.get("record"),
            fields,
            source,
            offset,
        })
    }

    /// Starts the turn that it opens.
    pub fn prompt(&self, text: &str, out: &mut Builder<'_>) {
        out.prompt(&[&self.turn], text.trim().to_owned(), None);
    }

    /// Its key, without the number that tells it from earlier records with the same one.
    pub fn own_key(&self) -> &str {
        self.key.split(super::session::REPEAT_SIGN).next().unwrap_or_default()
    }

    pub fn is_repeat(&self) -> bool {
        self.key.contains(super::session::REPEAT_SIGN)
    }

    pub(super) fn at(&self) -> Option<Millis> {
        self.fields.get("timestamp").time()
    }

    /// Set on a prompt, and wherever it differs from the prompt's.
    pub(super) fn folder(&self) -> Option<String> {
        self.fields.get("cwd").string()
    }

    /// Whether the sieve has taken its words out.
    pub fn is_blanked(&self) -> bool {
        let inside = self.record.source().strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        let is_emptied = inside.is_some_and(|inside| !inside.is_empty() && inside.trim_ascii().is_empty());
        is_emptied || is_blanked(&self.fields.get("cwd").text())
    }

    /// Whether it is of the session as a whole, and of no turn.
    pub(super) fn is_aside(&self) -> bool {
        [kind::SESSION, kind::TITLE, kind::ABOUT, kind::DAMAGED].contains(&self.kind.as_ref())
    }

    pub(super) fn end(&self) -> u64 {
        self.offset + self.source.len() as u64
    }
}
