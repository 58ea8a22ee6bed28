//! All that reads the history: one turn, a search, a scan of the archive.

mod credentials;
mod deeds;
mod empty_turns;
mod grep;
mod handles;
mod open_turn;
mod originals;
mod pattern;
mod quote;
mod read;
pub mod roots;
mod scan;
mod search;
mod subagents;
mod texts;
mod verify;

pub use credentials::{Credential, credentials};
pub use empty_turns::empty_turns;
pub use grep::Passage;
pub use handles::{History, Redacted, Verbatim};
pub use open_turn::OpenTurn;
pub use pattern::Highlighter;
pub use read::{Content, Contents, content};
pub use search::{Results, Search};
pub use verify::{Verification, verify};
