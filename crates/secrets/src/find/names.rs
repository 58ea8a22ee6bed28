//! What a name says of the value that it is given.

/// Every name of a secret holds one of these.
pub const TRIGGERS: [&str; 8] = ["token", "secret", "pass", "pwd", "key", "auth", "sig", "credential"];

/// How the names of passwords end, without their case and punctuation.
const PASSWORDS: [&str; 5] = ["password", "passwd", "passphrase", "dbpass", "secret"];
/// How the names of keys end.
const KEYS: [&str; 11] = [
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "signingkey",
    "encryptionkey",
    "accountkey",
    "masterkey",
    "keybase",
    "credentials",
];
/// Last words that name a secret only now and then.
const DOUBTFUL: [&str; 5] = ["key", "auth", "sig", "pass", "pwd"];
/// Last words that make a name one of something else, as in `TOKEN_FILE`.
const ABOUT_A_SECRET: [&str; 12] =
    ["id", "ids", "file", "path", "dir", "url", "uri", "name", "type", "arn", "ref", "prefix"];

/// What kind of value a name leads one to expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// A person may have chosen the value, so it can look like anything.
    Password,
    /// A program made the value.
    Key,
    /// Only a long and random value is a secret.
    Doubtful,
}

/// Whether a value could be known for a secret only with this name before it.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.as_bytes();
    promise(name, name).is_some() || ends_with(name, "authorization") || ends_with(name, "cookie")
}

/// `label` is `name` with the words before it, since people write `API key` too.
pub fn promise(label: &[u8], name: &[u8]) -> Option<Promise> {
    if ends_with_any(label, &PASSWORDS) || name.ends_with(b"_PASS") || name.ends_with(b"_PWD") {
        return Some(Promise::Password);
    }
    if ends_with_any(label, &KEYS) {
        return Some(Promise::Key);
    }
    let last_word = name.rsplit(|byte| !byte.is_ascii_alphanumeric()).next()?;
    if is_among(last_word, &DOUBTFUL) {
        let is_public = ends_with(label, "publickey");
        return if is_public { None } else { Some(Promise::Doubtful) };
    }
    // As in `API_KEY_PROD`.
    let stem = &name[..name.len() - last_word.len()];
    let has_sure_stem = ends_with_any(stem, &PASSWORDS) || ends_with_any(stem, &KEYS);
    if has_sure_stem && !is_among(last_word, &ABOUT_A_SECRET) {
        return Some(Promise::Doubtful);
    }
    None
}

fn is_among(word: &[u8], known_words: &[&str]) -> bool {
    known_words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

fn ends_with_any(name: &[u8], endings: &[&str]) -> bool {
    endings.iter().any(|ending| ends_with(name, ending))
}

/// Only the letters of `name` count, in any case.
fn ends_with(name: &[u8], ending: &str) -> bool {
    let letters_backwards = name.iter().rev().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase);
    letters_backwards.take(ending.len()).eq(ending.bytes().rev())
}
