//! Keeps secrets from leaving, and overwrites those that must go. No I/O of its own.

mod find;
mod mask;
mod redactor;

pub use find::{Kind, Secret, find, names_a_secret};
pub use mask::{Fingerprint, MIN_FORGOTTEN_BYTES, Masked, Masker};
pub use redactor::{REDACTED, Redactor};
