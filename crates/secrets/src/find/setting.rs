//! Judges a named value by what its name promises, and by how it is set off from the text around it.

use super::{
    looks::{is_dummy, is_made_up, is_placeholder, is_random, speaks_of_secret},
    names::Promise,
};

/// Where little else says that a value is a secret, it must be this long.
pub const MIN_DOUBTFUL_BYTES: usize = 16;
const MIN_VALUE_BYTES: usize = 4;
/// A value that does not look like a secret must be this long.
const MIN_PLAIN_BYTES: usize = 6;

/// How a value is set off from what is around it.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// In quotes, or between tags.
    Enclosed,
    /// As in `NAME=value`, where even a plain word is a value.
    Variable,
    /// All that follows `name:` on a line of its own.
    WholeLine,
    Bare,
}

pub fn is_secret(value: &[u8], promise: Promise, setting: Setting) -> bool {
    if value.len() < MIN_VALUE_BYTES || is_placeholder(value) || is_dummy(value) {
        return false;
    }
    match promise {
        Promise::Password => is_random_word(value) || is_password(value, setting),
        Promise::Key => is_random_word(value) || is_key(value, setting),
        Promise::Doubtful => value.len() >= MIN_DOUBTFUL_BYTES && is_random_word(value),
    }
}

/// Whether a value that is not random is a password all the same.
fn is_password(value: &[u8], setting: Setting) -> bool {
    match setting {
        Setting::Variable => true,
        Setting::Enclosed => is_made_up(value) || !speaks_of_secret(value),
        Setting::WholeLine => is_made_up(value) || (is_plain_word(value) && !is_name(value)),
        Setting::Bare => is_made_up(value) && !speaks_of_secret(value),
    }
}

/// Whether a value that is not random is a key all the same.
fn is_key(value: &[u8], setting: Setting) -> bool {
    match setting {
        Setting::Variable => value.len() >= MIN_PLAIN_BYTES,
        Setting::Enclosed => is_one_word(value) && is_made_up(value),
        Setting::WholeLine => is_one_word(value) && is_made_up(value) && !is_name(value),
        Setting::Bare => false,
    }
}

fn is_one_word(value: &[u8]) -> bool {
    !value.contains(&b' ')
}

fn is_random_word(value: &[u8]) -> bool {
    is_one_word(value) && is_random(value)
}

fn is_plain_word(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphanumeric) && value.len() >= MIN_PLAIN_BYTES
}

/// As a type or a variable is named.
fn is_name(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_uppercase) || speaks_of_secret(value)
}
