//! What lives inside an agent, and what keeps running while the app is closed: the hook, the
//! hourly sweep, the installer that wires them up, and the checks that say when they stop.

pub mod event;
pub mod health;
pub mod hook;
pub mod install;
mod memory;
mod problem;
mod service;
mod state;
pub mod sweeper;

rust_i18n::i18n!("locales", fallback = "en");

/// The value after `flag`. The two small binaries never fail on their arguments.
fn argument<'a>(arguments: &'a [std::ffi::OsString], flag: &str) -> Option<&'a std::ffi::OsStr> {
    arguments.iter().skip_while(|argument| *argument != flag).nth(1).map(|value| value.as_os_str())
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
