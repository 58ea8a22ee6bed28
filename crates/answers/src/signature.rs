//! What stays the same each time that one error is met. Its path, its line and its address do not.

use recall_model::text::file_name;
use recall_store::search::plain_words;

/// The index is asked for this many of the longest words.
const LOOKED_UP_WORDS: usize = 3;
/// One word says enough only if it is this long, as `ECONNREFUSED` is.
const TELLING_WORD_BYTES: usize = 5;
/// A line that is only part of the one sought must have this many words.
const WORDS_OF_PART: usize = 4;
const MAX_CODE_BYTES: usize = 8;
const BEFORE_HTTP_STATUS: [&str; 4] = ["status", "code", "http", "error"];
/// Every failure of a runner has lines of these alone.
const STOCK_WORDS: [&str; 9] = ["error", "trace", "fail", "failed", "build", "setup", "panic", "fatal", "test"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signature(Vec<String>);

impl Signature {
    pub fn of(line: &str) -> Self {
        let mut words = Vec::new();
        for piece in line.split_whitespace().filter(|piece| !is_place(piece)) {
            for part in piece.split(|c: char| !c.is_alphanumeric()) {
                if !varies(part) || is_http_status(part, words.last()) {
                    words.extend(plain_words(part));
                }
            }
        }
        Self(words)
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn says_enough(&self) -> bool {
        self.0.len() > 1 || self.0.iter().any(|word| word.len() >= TELLING_WORD_BYTES)
    }

    /// Then only its place tells one such line from another.
    pub fn is_stock(&self) -> bool {
        self.0.iter().all(|word| STOCK_WORDS.contains(&word.as_str()))
    }

    /// Whether a line that was `met` is the error that this one, which is sought, stands for.
    pub fn is_in(&self, met: &Self) -> bool {
        let is_most_of_it = met.0.len() >= WORDS_OF_PART && 3 * met.0.len() >= 2 * self.0.len();
        self.says_enough() && (met.holds(self) || (is_most_of_it && self.holds(met)))
    }

    pub fn rare_words(&self) -> Vec<String> {
        let mut words = self.0.clone();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        words.truncate(LOOKED_UP_WORDS);
        words
    }

    fn holds(&self, part: &Self) -> bool {
        self.0.windows(part.0.len()).any(|run| run == part.0)
    }
}

/// Whether it is a runner's word that a test failed, or an assertion in a test's file. A compiler also gives a column.
pub fn is_of_test(line: &str) -> bool {
    let is_verdict = line.trim_start_matches(['-', ' ']).starts_with("FAIL") && !line.contains("[build failed]");
    let place: Vec<&str> = line.split(' ').next().unwrap_or_default().split(':').collect();
    let is_assertion = matches!(place[..], [file, _line, ""] if file_name(file).contains("test"));
    is_verdict || is_assertion
}

/// The last part of each path in a line, without its line number.
pub fn place_names(line: &str) -> Vec<String> {
    let places = line.split_whitespace().filter(|piece| is_place(piece));
    let names = places.filter_map(|place| file_name(place).split([':', '(']).next());
    names.map(str::to_owned).collect()
}

/// The names of the files that a line has in quotes, which are what its error is about.
pub fn quoted_files(line: &str) -> Vec<String> {
    let quoted = line.split_whitespace().filter(|piece| piece.starts_with(['\'', '"']) && is_place(piece));
    quoted.map(|piece| file_name(piece.trim_matches(|c: char| "'\",:;.)".contains(c))).to_owned()).collect()
}

fn is_http_status(part: &str, word_before: Option<&String>) -> bool {
    let is_announced = word_before.is_some_and(|word| BEFORE_HTTP_STATUS.contains(&word.as_str()));
    is_announced && part.parse().is_ok_and(|number: u16| (400..600).contains(&number))
}

/// A path, or a file's name with a line in it. A name in quotes is what the error is about, even with a slash in it.
fn is_place(piece: &str) -> bool {
    let is_package = piece.starts_with(['\'', '"']) && !piece.contains('.') && !piece[1..].starts_with('/');
    let has_line = piece
        .split_once([':', '('])
        .is_some_and(|(name, rest)| name.contains('.') && rest.starts_with(|c: char| c.is_ascii_digit()));
    (piece.contains(['/', '\\']) && !is_package) || has_line
}

/// A number, an address or a hash. A code such as `E0277`, and a name such as `utf8`, do not.
fn varies(part: &str) -> bool {
    let digits = part.bytes().filter(u8::is_ascii_digit).count();
    let is_code = part.len() <= MAX_CODE_BYTES && part.starts_with(|c: char| c.is_ascii_uppercase());
    part.starts_with(|c: char| c.is_ascii_digit()) || (digits > 2 && !is_code)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(sought: &str, met: &str) -> bool {
        Signature::of(sought).is_in(&Signature::of(met))
    }

    #[test]
    fn places_and_numbers_do_not_count() {
        assert!(is_same("/srv/pool.rs:140:9: pool exhausted at 0x99beef", "pool.rs:8:5: pool exhausted at 0x7f3a10"));
        assert!(is_same("undefined: roundCents", "./ledger.go:14:2: undefined: roundCents"));
    }

    #[test]
    fn a_compilers_error_in_a_tests_file_is_not_the_tests() {
        assert!(is_of_test("--- FAIL: TestTax (0.1s)"));
        assert!(is_of_test("tax_test.go:9: got 1, want 2"));
        assert!(!is_of_test("tax_test.go:9:4: undefined: rate"));
        assert!(!is_of_test("FAIL shop/tax [build failed]"));
    }

    #[test]
    fn names_and_codes_do() {
        assert!(!is_same("undefined: roundCents", "undefined: tax"));
        assert!(!is_same("failed with status code 503", "failed with status code 404"));
        assert!(!is_same("error[E0277]: no", "error[E0308]: no"));
        assert!(!is_same("Cannot find module '@shop/cart'", "Cannot find module '@shop/tax'"));
        assert!(!is_same("the build failed in the font renderer", "build failed"));
    }
}
