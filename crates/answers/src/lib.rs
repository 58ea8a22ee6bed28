//! The answer, and not only the turn that holds it: what cured an error, the exact command, what was decided.
//!
//! No model is called, and nothing is claimed without evidence in the history.

mod commands;
mod cure;
mod decisions;
mod fix;
mod instructions;
mod lessons;
mod progress;
mod remedy;
mod signature;
mod steps;
mod work;

pub use commands::{Command, commands};
pub use decisions::{Decided, decisions};
pub use fix::{Fix, error_lines, fix};
pub use instructions::instructions_in;
pub use lessons::{KnownCure, Lesson, LessonKind, known_cures, lessons};
pub use progress::{OpenError, Progress};
pub use steps::Step;
