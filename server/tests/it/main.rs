//! The real binaries, each test in a scratch home with an empty environment.

#![cfg(test)]
#![cfg(unix)]

mod agents;
mod answers;
mod blame;
mod cli;
mod damage;
mod exclusion;
mod faults;
mod forget;
mod front_ends;
mod generated;
mod health;
mod home;
mod hook;
mod insight;
mod install;
mod kill;
mod layout;
mod limits;
mod manual;
mod mcp;
mod meaning;
mod memory;
mod migrate;
mod moves;
mod projects;
mod promises;
mod properties;
mod reading;
mod recap;
mod scope;
mod search;
mod second_brain;
mod serve;
mod services;
#[path = "../../../crates/ingest/tests/it/session.rs"]
mod session;
mod stress;
mod subagents;
mod take_out;
mod upgrade;
mod versions;
mod whole;
