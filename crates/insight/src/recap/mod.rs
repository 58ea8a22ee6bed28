//! What got done: over some days, for a stand-up, or behind a range of commits, for a pull request.

mod days;
mod range;

pub use days::{Day, ProjectDay, SessionDay, days, last_working_day};
pub use range::{Behind, RangeCommit, behind};
