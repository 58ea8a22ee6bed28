//! Sets Recall up, and notices when it stops working: the installer, the hourly job, and the health checks.

pub mod health;
pub mod install;
mod jobs;
mod problem;
pub mod state;
mod words;

/// The event that `install` sends to prove that the registered command works.
pub const PROBE: &str = "RecallProbe";

pub const PROBE_ANSWER: &str = "recall-hook works";
