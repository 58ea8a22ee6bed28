//! What every front end calls. The command line, HTTP, MCP and the app all come through here, so they cannot disagree
//! about a filter, a deleted turn or a damaged index.
//!
//! To read, ask the [`Service`] for a [`Visit`]. Where there is nothing to decide, that hands out the history itself.

mod adoption;
mod answers;
mod audit_log;
mod checkup;
mod curation;
mod export;
mod filter;
mod findings;
mod forget;
mod healing;
mod listener;
mod meaning;
mod notes;
pub mod recap;
mod service;
mod settings;
mod sweeps;
mod visit;

pub use adoption::Adoption;
pub use answers::{FileVersions, Side};
pub use checkup::{Checkup, Inventory, checkup, sessions_held_alone, take_inventory};
pub use curation::Curator;
pub use export::ExportChoice;
pub use filter::{FilterRequest, Role, SearchRequest};
pub use forget::{ForgetPlan, ForgetRequest, Forgotten, Subject};
pub use listener::{Listener, Notice};
pub use meaning::{MeaningStatus, MeaningStep};
pub use notes::{NoteRequest, SavedNote};
pub use service::{BadSettings, Service};
pub use settings::set_exclusion;
pub use sweeps::SweepDepth;
pub use visit::{Caller, Freshness, Listed, ReadRequest, Visit};
