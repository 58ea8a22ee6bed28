//! `recall-hook`: what runs inside an agent.

mod capture;
pub mod event;
pub mod hook;
mod memory;

/// The value after `flag`. The hook never fails on its arguments.
fn argument<'a>(arguments: &'a [std::ffi::OsString], flag: &str) -> Option<&'a std::ffi::OsStr> {
    arguments.iter().skip_while(|argument| *argument != flag).nth(1).map(|value| value.as_os_str())
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
