//! The real binaries, each test in a scratch home with an empty environment.

#![cfg(test)]
#![cfg(unix)]

mod cli;
mod faults;
mod health;
mod home;
mod hook;
mod install;
mod serve;
mod services;
#[path = "../../../crates/ingest/tests/it/session.rs"]
mod session;
mod stress;
