//! Keeps secrets from leaving, and overwrites those that must go. No I/O of its own.

mod find;
mod mask;
mod redactor;

pub use find::{Kind, Secret, find, names_a_secret, telling_values};
pub use mask::{
    ESCAPE_LEVELS, Fingerprint, MASK, MIN_FORGOTTEN_BYTES, Masked, Masker, Shape, SlowPrint, is_field_name, keep_shape,
};
pub use redactor::{REDACTED, Redactor};
