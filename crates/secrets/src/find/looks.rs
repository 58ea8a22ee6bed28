//! Tells a value that someone must keep to themselves from a word, a name in code and a stand-in.

/// What people write where a secret would be, and what code says of one.
const DUMMIES: &str = "admin any boolean buffer bytes changeme default disabled dummy empty enabled example expired \
    false fake hidden include incorrect invalid masked missing mysql none null number object omitted optional pass placeholder \
    postgres postgresql provided redacted redis required root same-origin sample str string test testing todo true \
    undefined unknown unset user username value wrong";
/// A value that speaks of a secret is a variable, a label or an example.
const SUBJECTS: [&str; 5] = ["password", "passphrase", "secret", "token", "credential"];
/// Where code fetches a secret from.
const SOURCES: [&str; 8] =
    ["process.env.", "import.meta.", "env.", "secrets.", "self.", "this.", "config.", "settings."];

/// Whether it was drawn by chance. Such text keeps changing between capitals, small letters and digits, while a
/// name such as `Uint8Array` or `test_sha256_digest` is mostly whole words.
pub fn is_random(value: &[u8]) -> bool {
    let characters = value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    let pieces = pieces(value);
    let in_words: usize = pieces.iter().filter(|piece| is_word(piece)).map(|piece| piece.len()).sum();
    let is_number = !value.iter().any(u8::is_ascii_alphabetic);
    // Random letters spell a short word now and then, but seldom make long pieces throughout.
    let is_mostly_words = in_words * 5 >= characters * 3 && characters >= pieces.len() * 3;
    let is_joined_words = value.iter().filter(|byte| b"-_./: ".contains(byte)).count() * 5 >= characters;
    let is_varied = pieces.len() >= 3 || characters >= 16;
    let is_scrambled = characters >= 6 && is_varied && !is_mostly_words && !is_joined_words;
    !is_number && !is_algorithm(value) && (is_scrambled || has_scattered_digits(value))
}

/// A name that has neither capitals nor signs to part its words is short, or has one number at most.
fn has_scattered_digits(value: &[u8]) -> bool {
    let is_one_run = value.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let numbers = pieces(value).iter().filter(|piece| piece[0].is_ascii_digit()).count();
    is_one_run && ((value.len() >= 10 && numbers >= 2) || (value.len() >= 16 && numbers >= 1))
}

/// Runs of digits, of capitals, and of small letters with the capital before them.
fn pieces(value: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    for run in value.split(|byte| !byte.is_ascii_alphanumeric()) {
        let mut start = 0;
        for at in 1..=run.len() {
            if at == run.len() || starts_piece(run, at) {
                pieces.push(&run[start..at]);
                start = at;
            }
        }
    }
    pieces
}

fn starts_piece(run: &[u8], at: usize) -> bool {
    let (before, here) = (run[at - 1], run[at]);
    let opens_word = run.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    before.is_ascii_digit() != here.is_ascii_digit()
        || (here.is_ascii_uppercase() && (before.is_ascii_lowercase() || opens_word))
}

/// Whether it could be read aloud.
fn is_word(piece: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouyAEIOUY".contains(byte);
    let longest_without_vowel = piece.split(is_vowel).map(<[u8]>::len).max().unwrap_or(0);
    let is_hex = piece.len() < 5 && piece.iter().all(u8::is_ascii_hexdigit);
    (3..=20).contains(&piece.len()) && piece.iter().any(is_vowel) && longest_without_vowel <= 4 && !is_hex
}

/// A hash or a UUID, perhaps with words around it, as caches and databases name their entries.
pub fn is_id(value: &[u8]) -> bool {
    let is_plain = |part: &[u8]| part.iter().all(u8::is_ascii_hexdigit) || !is_random(part);
    value.split(|byte| !byte.is_ascii_alphanumeric()).all(is_plain)
}

/// A word with digits or signs added, as people make up their passwords.
pub fn is_made_up(value: &[u8]) -> bool {
    let words = pieces(value).into_iter().filter(|piece| is_word(piece)).count();
    let has_extra = value.iter().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*".contains(byte));
    let ends_in_letter = value.last().is_some_and(u8::is_ascii_alphabetic);
    let is_name =
        words >= 2 && ends_in_letter && value.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    value.len() >= 6 && words >= 1 && has_extra && !is_name && !is_algorithm(value) && !value.contains(&b'/')
}

/// Such as `base64` or `argon2id`.
fn is_algorithm(value: &[u8]) -> bool {
    const MAX_BYTES: usize = 10;
    let value = value.to_ascii_lowercase();
    let is_numbered = |rest: &[u8]| rest.strip_prefix(b"-").unwrap_or(rest).first().is_some_and(u8::is_ascii_digit);
    let starts_it = |name: &&str| value.strip_prefix(name.as_bytes()).is_some_and(is_numbered);
    value.len() <= MAX_BYTES
        && ["base", "sha", "argon", "utf", "oauth", "pbkdf", "aes", "uint", "int"].iter().any(starts_it)
}

/// A variable, a template, a path, or something already hidden.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_fetched = SOURCES.iter().any(|source| value.starts_with(source.as_bytes()));
    let is_cut = ["...", "…", "xxxx", "XXXX"].iter().any(|sign| memchr::memmem::find(value, sign.as_bytes()).is_some());
    let is_one_character = value.iter().all(|byte| Some(byte) == value.first());
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_marked = match value {
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'$', b'{' | b'(', ..] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] if name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_') => true,
        [b'$' | b'<' | b'{' | b'[' | b'*' | b'%' | b'-', ..] => !has_digit && !is_random(value),
        [b'/' | b'~', ..] | [b'.', b'/' | b'.', ..] => !is_random(value),
        _ => false,
    };
    is_fetched || is_cut || is_one_character || is_marked
}

/// A stand-in such as `changeme`, `test-token` or `YOUR_API_KEY`.
pub fn is_dummy(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(value).to_ascii_lowercase();
    let words: Vec<&str> = value.split(|c: char| !c.is_ascii_alphabetic()).collect();
    let is_listed = DUMMIES.split_whitespace().any(|dummy| dummy == value);
    let speaks_of_secret = words.iter().any(|word| SUBJECTS.contains(word) || ["your", "key", "xxx"].contains(word));
    is_listed || (speaks_of_secret && !value.contains(|c: char| c.is_ascii_digit()))
}

/// A stand-in, or a name such as `newPassword`.
pub fn speaks_of_secret(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(value).to_ascii_lowercase();
    is_dummy(value.as_bytes()) || SUBJECTS.iter().any(|subject| value.contains(subject))
}
