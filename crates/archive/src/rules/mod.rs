//! What `forget` leaves behind in `archive/rules/`: enough to recognise what must never be kept
//! again, and nothing from which to read it.

mod files;
mod prompts;
mod texts;

use std::collections::{BTreeMap, BTreeSet};

pub use prompts::{Clock, PromptTime};
use recall_model::{Millis, SessionKey, TurnId};
use recall_secrets::Fingerprint;
use serde::{Deserialize, Serialize};
pub use texts::ForgottenText;

/// A rule is named by the hash of its JSON, so a field that the first release lacked is left out when it is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub texts: Vec<ForgottenText>,
    /// Every id of every forgotten turn.
    pub turns: BTreeSet<TurnId>,
    /// Those of `turns` that were forgotten as turns are cut today. The first release cut some elsewhere.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub exact_turns: BTreeSet<TurnId>,
    /// By [`Rule::prompt_key`]. A sighting that has yet to arrive will have an id of its own.
    pub prompts: BTreeMap<String, Vec<PromptTime>>,
    /// Sessions that lost a turn.
    pub sessions: BTreeSet<SessionName>,
    /// Sessions that lost every turn, and so their title and their `!` and `/` lines too.
    pub emptied_sessions: BTreeSet<SessionName>,
    /// How the paths of forgotten subagents and side files end.
    pub files: BTreeSet<String>,
    /// By session, the time of its first forgotten turn. A fork that began later may retell that turn.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub first_losses: BTreeMap<String, Millis>,
    /// By session, the time up to which all of it was forgotten, even what is in no turn.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub whole_sessions: BTreeMap<String, Millis>,
    /// By session, the time up to which the titles that are listed apart from its transcript were forgotten.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub titles: BTreeMap<String, Millis>,
    /// By session, the times of the `!` and `/` lines that were typed during forgotten turns.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub typed: BTreeMap<String, BTreeSet<Millis>>,
    /// By a hash of its path, the time up to which all that happened in a folder was forgotten.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    folders: BTreeMap<String, Millis>,
    /// The summaries that retell a forgotten turn, and the records that others may point to, by their agents' ids.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub records: BTreeSet<String>,
    #[serde(skip_serializing_if = "Reach::is_everywhere")]
    pub reach: Reach,
    /// By the name of a slow print, the quick fingerprints of its text. They are kept apart, and out of backups.
    #[serde(skip)]
    pub shortcuts: BTreeMap<String, Vec<Fingerprint>>,
}

/// Which machines a rule is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    #[default]
    Everywhere,
    /// It is never sent, and never changes the shared store.
    Here,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SessionName {
    Key(SessionKey),
    /// The first release stored no agent.
    Id(String),
}

impl Reach {
    pub fn is_everywhere(&self) -> bool {
        *self == Self::Everywhere
    }
}

impl SessionName {
    pub fn id(&self) -> &str {
        match self {
            Self::Key(key) => &key.session_id,
            Self::Id(id) => id,
        }
    }
}

impl Rule {
    pub fn add(&mut self, more: Self) {
        self.texts.extend(more.texts);
        self.turns.extend(more.turns);
        self.exact_turns.extend(more.exact_turns);
        for (key, times) in more.prompts {
            self.prompts.entry(key).or_default().extend(times);
        }
        self.sessions.extend(more.sessions);
        self.emptied_sessions.extend(more.emptied_sessions);
        self.files.extend(more.files);
        merge_times(&mut self.first_losses, more.first_losses, Millis::min);
        merge_times(&mut self.whole_sessions, more.whole_sessions, Millis::max);
        merge_times(&mut self.titles, more.titles, Millis::max);
        merge_times(&mut self.folders, more.folders, Millis::max);
        for (session, times) in more.typed {
            self.typed.entry(session).or_default().extend(times);
        }
        self.records.extend(more.records);
        self.shortcuts.extend(more.shortcuts);
    }

    /// Whether it forgets anything but texts.
    pub fn takes_records(&self) -> bool {
        !(self.turns.is_empty() && self.sessions.is_empty() && self.folders.is_empty())
    }

    /// Whether all that the first release showed under this id was forgotten.
    pub fn covers_former_turn(&self, id: &TurnId) -> bool {
        self.turns.contains(id) && !self.exact_turns.contains(id)
    }

    pub fn touches(&self, session: &SessionKey) -> bool {
        is_among(&self.sessions, session)
    }

    /// Whether all that the session's lists held at `at` was forgotten.
    pub fn has_emptied(&self, session: &SessionKey, at: Millis) -> bool {
        is_among(&self.emptied_sessions, session)
            && self.whole_sessions.get(&session.to_string()).is_none_or(|until| at <= *until)
    }

    pub fn covers_session(&self, session: &SessionKey, at: Millis) -> bool {
        !self.whole_sessions.is_empty()
            && self.whole_sessions.get(&session.to_string()).is_some_and(|until| at <= *until)
    }

    pub fn covers_title(&self, session: &SessionKey, at: Millis) -> bool {
        self.titles.get(&session.to_string()).is_some_and(|until| at <= *until)
    }

    pub fn covers_typed(&self, session: &SessionKey, at: Millis) -> bool {
        !self.typed.is_empty() && self.typed.get(&session.to_string()).is_some_and(|times| times.contains(&at))
    }

    pub fn add_folder(&mut self, path: &str, until: Millis) {
        self.folders.insert(folder_hash(path), until);
    }

    pub fn covers_folder(&self, path: &str, at: Millis) -> bool {
        !self.folders.is_empty() && self.folders.get(&folder_hash(path)).is_some_and(|until| at <= *until)
    }

    /// `path` has `/` between its parts.
    pub fn covers_file(&self, path: &str) -> bool {
        if self.covers_an_ending_of(path) {
            return true;
        }
        // An earlier generation of a side file ends in its number.
        let Some((current, generation)) = path.rsplit_once('.') else { return false };
        generation.parse::<u32>().is_ok() && self.covers_an_ending_of(current)
    }

    fn covers_an_ending_of(&self, path: &str) -> bool {
        let mut endings = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        self.files.contains(path) || endings.any(|ending| self.files.contains(ending))
    }
}

fn is_among(sessions: &BTreeSet<SessionName>, session: &SessionKey) -> bool {
    if sessions.is_empty() {
        return false;
    }
    sessions.contains(&SessionName::Key(session.clone()))
        || sessions.contains(&SessionName::Id(session.session_id.clone()))
}

fn merge_times(all: &mut BTreeMap<String, Millis>, more: BTreeMap<String, Millis>, pick: fn(Millis, Millis) -> Millis) {
    for (key, time) in more {
        all.entry(key).and_modify(|known| *known = pick(*known, time)).or_insert(time);
    }
}

fn folder_hash(path: &str) -> String {
    short_hash(recall_config::Folder::named(path).shown().as_bytes())
}

fn short_hash(bytes: &[u8]) -> String {
    const DIGITS: usize = 16;
    blake3::hash(bytes).to_hex()[..DIGITS].to_owned()
}
