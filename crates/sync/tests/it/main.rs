//! Real stores, and a real folder between them.
#![cfg(test)]

mod machines;
#[path = "../../../ingest/tests/it/session.rs"]
#[allow(dead_code, reason = "these tests need only part of it")]
mod session;
mod simulation;
mod upheavals;
mod world;
