//! Recall's settings and its own folders, and the ways in which it writes files there.

mod data_folder;
pub mod dates;
pub mod durable;
mod error;
mod folder;
mod locations;
pub mod log;
mod machine;
pub mod own_secrets;
mod platform;
pub mod private;
mod settings;

pub use data_folder::{DataFolder, Lock};
pub use error::{Error, Result};
pub use folder::{Folder, composed, is_on_drive};
pub use locations::{HOME_FLAG, LAUNCHD_LABEL, Locations};
pub use machine::{MACHINE_FILES, host_name};
pub use platform::Platform;
pub use settings::{AgentSource, Config, DEFAULT_PORT, DocsSource, Language, MemorySettings};
