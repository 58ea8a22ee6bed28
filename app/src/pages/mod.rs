//! What the third pane shows when it is not showing a turn or a session.

mod audit;
mod cleanup;
mod commands;
mod decisions;
mod docs;
mod file;
mod fix;
mod handoff;
mod home;
mod lessons;
mod organise;
mod parts;
mod prompts;
mod reuse;
mod settings;
mod status;
mod usage;
mod week;
mod welcome;

pub use audit::audit;
pub use commands::commands;
pub use decisions::decisions;
pub use docs::docs;
pub use file::file;
pub use fix::fix;
pub use handoff::handoff;
pub use home::home;
pub use lessons::lessons;
pub use organise::organise;
pub use prompts::prompts;
pub use settings::settings;
pub use status::status;
pub use usage::usage;
pub use week::week;
