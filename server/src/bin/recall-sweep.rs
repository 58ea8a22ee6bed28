//! The program that the service manager runs every hour.

// Task Scheduler would otherwise flash a console window every hour.
#![cfg_attr(windows, windows_subsystem = "windows")]

fn main() -> std::process::ExitCode {
    recall_server::sweeper::main(&std::env::args_os().skip(1).collect::<Vec<_>>())
}
