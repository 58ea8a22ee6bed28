//! Tells a value that someone must keep to themselves from a word, a name in code and a stand-in.

use std::ops::RangeInclusive;

use memchr::memmem;

/// What people write where a secret would be, and what code says of one.
const DUMMIES: &str = "admin any boolean buffer bytes changeme default disabled dummy empty enabled example expired \
    false fake hidden include incorrect invalid masked missing mysql none null number object omitted optional pass \
    placeholder postgres postgresql provided redacted redis required root same-origin sample str string test testing \
    todo true undefined unknown unset user username value wrong";
/// A value that speaks of a secret is a variable, a label or an example.
const SUBJECTS: [&str; 5] = ["password", "passphrase", "secret", "token", "credential"];
/// Other words that give away an example, as in `YOUR_API_KEY`.
const EXAMPLE_WORDS: [&str; 3] = ["your", "key", "xxx"];
/// Where code fetches a secret from.
const SOURCES: [&str; 8] =
    ["process.env.", "import.meta.", "env.", "secrets.", "self.", "this.", "config.", "settings."];
/// What people write for the part of a value that they leave out.
const OMISSIONS: [&str; 4] = ["...", "…", "xxxx", "XXXX"];
/// Names that go on with a number, as in `base64`.
const ALGORITHMS: [&str; 9] = ["base", "sha", "argon", "utf", "oauth", "pbkdf", "aes", "uint", "int"];

/// Whether it was drawn by chance. Such text keeps changing between capitals, small letters and digits, while a
/// name such as `Uint8Array` or `test_sha256_digest` is mostly whole words.
pub fn is_random(value: &[u8]) -> bool {
    let has_letter = value.iter().any(u8::is_ascii_alphabetic);
    has_letter && !is_algorithm(value) && (is_scrambled(value) || has_scattered_digits(value))
}

/// A hash or a UUID, perhaps with words around it, as caches and databases name their entries.
pub fn is_id(value: &[u8]) -> bool {
    let is_plain = |part: &[u8]| part.iter().all(u8::is_ascii_hexdigit) || !is_random(part);
    value.split(|byte| !byte.is_ascii_alphanumeric()).all(is_plain)
}

/// A word with digits or signs added, as people make up their passwords.
pub fn is_made_up(value: &[u8]) -> bool {
    const MIN_BYTES: usize = 6;
    let words = pieces(value).into_iter().filter(|piece| is_word(piece)).count();
    let has_extra = value.iter().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*".contains(byte));
    let ends_in_letter = value.last().is_some_and(u8::is_ascii_alphabetic);
    let is_name =
        words >= 2 && ends_in_letter && value.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    value.len() >= MIN_BYTES && words >= 1 && has_extra && !is_name && !is_algorithm(value) && !value.contains(&b'/')
}

/// A variable, a template, a path, or something already hidden.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_fetched = SOURCES.iter().any(|source| value.starts_with(source.as_bytes()));
    let is_cut = OMISSIONS.iter().any(|sign| memmem::find(value, sign.as_bytes()).is_some());
    let is_one_character = value.iter().all(|byte| Some(byte) == value.first());
    is_fetched || is_cut || is_one_character || has_placeholder_signs(value)
}

/// A stand-in such as `changeme`, `test-token` or `YOUR_API_KEY`.
pub fn is_dummy(value: &[u8]) -> bool {
    let lowered = String::from_utf8_lossy(value).to_ascii_lowercase();
    let is_listed = DUMMIES.split_whitespace().any(|dummy| dummy == lowered);
    let mut words = lowered.split(|character: char| !character.is_ascii_alphabetic());
    let has_telling_word = words.any(|word| SUBJECTS.contains(&word) || EXAMPLE_WORDS.contains(&word));
    is_listed || (has_telling_word && !value.iter().any(u8::is_ascii_digit))
}

/// A stand-in, or a name such as `newPassword`.
pub fn speaks_of_secret(value: &[u8]) -> bool {
    let lowered = String::from_utf8_lossy(value).to_ascii_lowercase();
    is_dummy(lowered.as_bytes()) || SUBJECTS.iter().any(|subject| lowered.contains(subject))
}

/// The signs that set off a template, a variable or a path.
fn has_placeholder_signs(value: &[u8]) -> bool {
    match value {
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'$', b'{' | b'(', ..] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] if name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_') => true,
        // A real secret can start with any of the signs below, by chance.
        [b'$' | b'<' | b'{' | b'[' | b'*' | b'%' | b'-', ..] => {
            let has_digit = value.iter().any(u8::is_ascii_digit);
            !has_digit && !is_random(value)
        }
        [b'/' | b'~', ..] | [b'.', b'/' | b'.', ..] => !is_random(value),
        _ => false,
    }
}

/// Whether it is long and varied enough, and is not made of words.
fn is_scrambled(value: &[u8]) -> bool {
    const MIN_CHARACTERS: usize = 6;
    const MIN_PIECES: usize = 3;
    /// So many characters need not fall into several pieces.
    const MANY_CHARACTERS: usize = 16;
    /// Words that are joined have a separator for every few characters.
    const CHARACTERS_PER_SEPARATOR: usize = 5;

    let characters = value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    let separators = value.iter().filter(|byte| b"-_./: ".contains(byte)).count();
    let pieces = pieces(value);
    let is_varied = pieces.len() >= MIN_PIECES || characters >= MANY_CHARACTERS;
    let is_joined_words = separators * CHARACTERS_PER_SEPARATOR >= characters;
    characters >= MIN_CHARACTERS && is_varied && !is_mostly_words(&pieces, characters) && !is_joined_words
}

/// Random letters spell a short word now and then, but seldom make long pieces throughout.
fn is_mostly_words(pieces: &[&[u8]], characters: usize) -> bool {
    const MIN_AVERAGE_PIECE_BYTES: usize = 3;
    let in_words: usize = pieces.iter().filter(|piece| is_word(piece)).map(|piece| piece.len()).sum();
    let is_three_fifths_words = in_words * 5 >= characters * 3;
    is_three_fifths_words && characters >= pieces.len() * MIN_AVERAGE_PIECE_BYTES
}

/// A name that has neither capitals nor signs to part its words is short, or has one number at most.
fn has_scattered_digits(value: &[u8]) -> bool {
    const MIN_BYTES_WITH_TWO_NUMBERS: usize = 10;
    const MIN_BYTES_WITH_ONE_NUMBER: usize = 16;
    let is_one_run = value.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if !is_one_run {
        return false;
    }
    let numbers = pieces(value).iter().filter(|piece| piece[0].is_ascii_digit()).count();
    match numbers {
        0 => false,
        1 => value.len() >= MIN_BYTES_WITH_ONE_NUMBER,
        _ => value.len() >= MIN_BYTES_WITH_TWO_NUMBERS,
    }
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
    let before = run[at - 1];
    let here = run[at];
    let is_edge_of_number = before.is_ascii_digit() != here.is_ascii_digit();
    let opens_word = run.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    is_edge_of_number || (here.is_ascii_uppercase() && (before.is_ascii_lowercase() || opens_word))
}

/// Whether it could be read aloud.
fn is_word(piece: &[u8]) -> bool {
    const LENGTHS: RangeInclusive<usize> = 3..=20;
    const MAX_CONSONANTS_IN_A_ROW: usize = 4;
    /// Hexadecimal digits spell words as short as `face` by chance.
    const MAX_HEX_BYTES: usize = 4;

    let is_vowel = |byte: &u8| b"aeiouyAEIOUY".contains(byte);
    let consonants_in_a_row = piece.split(is_vowel).map(<[u8]>::len).max().unwrap_or(0);
    let is_speakable = piece.iter().any(is_vowel) && consonants_in_a_row <= MAX_CONSONANTS_IN_A_ROW;
    let is_hex = piece.len() <= MAX_HEX_BYTES && piece.iter().all(u8::is_ascii_hexdigit);
    LENGTHS.contains(&piece.len()) && is_speakable && !is_hex
}

/// Such as `base64` or `argon2id`.
fn is_algorithm(value: &[u8]) -> bool {
    const MAX_BYTES: usize = 10;
    if value.len() > MAX_BYTES {
        return false;
    }
    let lowered = value.to_ascii_lowercase();
    ALGORITHMS.iter().any(|name| lowered.strip_prefix(name.as_bytes()).is_some_and(starts_with_number))
}

/// A dash may come first.
fn starts_with_number(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
}
