//! What a name says of the value that it is given.

/// Every name of a secret holds one of these.
pub const TRIGGERS: [&str; 8] = ["token", "secret", "pass", "pwd", "key", "auth", "sig", "credential"];

/// How names end, without their case and punctuation.
const PASSWORDS: [&str; 5] = ["password", "passwd", "passphrase", "dbpass", "secret"];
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
    let is_password = PASSWORDS.iter().any(|ending| ends_with(label, ending));
    if is_password || name.ends_with(b"_PASS") || name.ends_with(b"_PWD") {
        return Some(Promise::Password);
    }
    if KEYS.iter().any(|ending| ends_with(label, ending)) {
        return Some(Promise::Key);
    }
    let last_word = name.rsplit(|byte| !byte.is_ascii_alphanumeric()).next()?;
    let is_among = |words: &[&str]| words.iter().any(|word| last_word.eq_ignore_ascii_case(word.as_bytes()));
    if is_among(&DOUBTFUL) {
        return (!ends_with(label, "publickey")).then_some(Promise::Doubtful);
    }
    // As in `API_KEY_PROD`.
    let stem = &name[..name.len() - last_word.len()];
    let has_sure_stem = PASSWORDS.iter().chain(&KEYS).any(|ending| ends_with(stem, ending));
    (has_sure_stem && !is_among(&ABOUT_A_SECRET)).then_some(Promise::Doubtful)
}

fn ends_with(name: &[u8], ending: &str) -> bool {
    let letters = name.iter().rev().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_lowercase);
    letters.take(ending.len()).eq(ending.bytes().rev())
}
