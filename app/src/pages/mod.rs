//! What the third pane shows when it is not showing history.

mod audit;
mod docs;
mod file;
mod organise;
mod parts;
mod prompts;
mod status;
mod usage;
mod welcome;

pub use audit::AuditPage;
pub use docs::DocsPage;
pub use file::FilePage;
pub use organise::Organise;
pub use prompts::PromptsPage;
pub use status::StatusPage;
pub use usage::UsagePage;
pub use welcome::Welcome;
