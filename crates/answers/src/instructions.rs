//! The clauses in which a person says how things are to be done, and not what to do next.

use std::ops::RangeInclusive;

use recall_store::search::count_words;

/// Fewer words say nothing out of their context, and more are no rule.
const WORDS: RangeInclusive<usize> = 3..=40;
/// Words that may stand before an instruction without being part of it.
const LEAD_INS: [&str; 18] = [
    "please",
    "pls",
    "and",
    "but",
    "also",
    "so",
    "ok",
    "okay",
    "oh",
    "no",
    "yes",
    "yeah",
    "just",
    "again",
    "btw",
    "note",
    "important",
    "you",
];
const OPENINGS: [&str; 26] = [
    "always ",
    "never ",
    "don't ",
    "dont ",
    "do not ",
    "make sure ",
    "ensure ",
    "remember ",
    "avoid ",
    "stop ",
    "must ",
    "should always ",
    "should never ",
    "should not ",
    "we must ",
    "we should not ",
    "we always ",
    "we never ",
    "we should always ",
    "we should never ",
    "only use ",
    "only ever ",
    "prefer ",
    "from now on ",
    "no need to ",
    "be sure ",
];
/// These only sound like one.
const IDIOMS: [&str; 7] =
    ["never mind", "don't worry", "don't know", "don't think", "don't see", "don't we", "remember when"];
const MESSAGE_LABELS: [&str; 4] = ["error", "fatal", "hint", "panic"];
/// Korean, Japanese and Chinese say it inside the clause, or at its end.
const MARKS_ANYWHERE: [&str; 14] = [
    "항상",
    "절대",
    "반드시",
    "지 마",
    "지마",
    "앞으로는",
    "必ず",
    "絶対",
    "ないで",
    "常に",
    "不要",
    "务必",
    "总是",
    "禁止",
];

/// In their order, each as it was typed. Code, quotes, questions and what was pasted are passed over.
pub fn instructions_in(prompt: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_in_code = false;
    for line in before_paste(prompt).lines().map(str::trim) {
        is_in_code ^= line.starts_with("```");
        if is_in_code || line.starts_with(['>', '|', '/', '+', '#']) || is_programs_message(line) {
            continue;
        }
        let statements = sentences(line).into_iter().filter(|sentence| !sentence.ends_with(['?', '？']));
        found.extend(statements.filter_map(instruction_in).map(str::to_owned));
    }
    found
}

/// What follows "can you review this:" is someone else's. What follows "remember this:" is the person's own.
fn before_paste(prompt: &str) -> &str {
    const OWN_WORDS_FOLLOW: [&str; 3] = ["remember", "note", "follow"];
    let starts_paste = |at: &usize| {
        let verb = prompt[..*at].rsplit(char::is_whitespace).next().unwrap_or_default();
        !OWN_WORDS_FOLLOW.iter().any(|own| verb.eq_ignore_ascii_case(own))
    };
    let paste = prompt.match_indices(" this:").map(|(at, _)| at).find(starts_paste);
    &prompt[..paste.unwrap_or(prompt.len())]
}

fn is_programs_message(line: &str) -> bool {
    let label = line.split_once(": ").map_or("", |(label, _)| label);
    MESSAGE_LABELS.iter().any(|known| label.eq_ignore_ascii_case(known))
}

/// A full stop inside a word, as in a file's name, ends none.
fn sentences(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, sign) in line.match_indices(['.', '!', '?', ';', '。', '？']) {
        let end = at + sign.len();
        if !sign.is_ascii() || line[end..].starts_with(' ') {
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    sentences.push(line[start..].trim());
    sentences
}

/// From the clause that starts one to the end of the sentence.
fn instruction_in(sentence: &str) -> Option<&str> {
    let after_signs = [", ", ": ", " - ", " and ", " but "]
        .into_iter()
        .flat_map(|sign| sentence.match_indices(sign).map(|(at, sign)| at + sign.len()));
    let mut starts: Vec<usize> = after_signs.chain([0]).collect();
    starts.sort_unstable();

    let opened =
        starts.into_iter().map(|start| without_lead_ins(&sentence[start..])).find(|clause| opens_instruction(clause));
    let marked = MARKS_ANYWHERE.iter().any(|mark| sentence.contains(mark)).then_some(sentence);
    let clause = opened.or(marked)?.trim_end_matches(['.', '!', ';', '。', ' ']);
    WORDS.contains(&count_words(clause)).then_some(clause)
}

fn without_lead_ins(mut clause: &str) -> &str {
    loop {
        clause = clause.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (first, rest) = clause.split_once([' ', ',']).unwrap_or_default();
        let is_lead_in = LEAD_INS.iter().any(|word| first.eq_ignore_ascii_case(word)) && !opens_instruction(clause);
        // "You don't seem to" describes, and "you must" instructs.
        let describes = first.eq_ignore_ascii_case("you") && !rest.starts_with("must") && !rest.starts_with("should");
        if !is_lead_in || describes {
            return clause;
        }
        clause = rest;
    }
}

fn opens_instruction(clause: &str) -> bool {
    let plain = recall_model::text::head(clause, 200).to_lowercase().replace('’', "'");
    let starts_with = |start: &&str| plain.starts_with(start);
    let names_a_preference =
        plain.starts_with("use ") && [" instead", ", not ", " rather than"].iter().any(|sign| plain.contains(sign));
    (OPENINGS.iter().any(starts_with) || names_a_preference)
        && !IDIOMS.iter().any(starts_with)
        && !tells_what_happens(&plain)
}

/// As "never gets there" and "always failed" do. An order has the bare verb.
fn tells_what_happens(clause: &str) -> bool {
    let Some(rest) = clause.strip_prefix("never ").or(clause.strip_prefix("always ")) else { return false };
    let verb = rest.split(' ').next().unwrap_or_default();
    let is_bare = ["ss", "us", "eed", "embed"].iter().any(|ending| verb.ends_with(ending));
    !is_bare && (verb.ends_with('s') || verb.ends_with("ed"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_is_taken_out_of_its_prompt() {
        assert_eq!(
            instructions_in("Port cart.rs to async. Never inline the retry helper."),
            ["Never inline the retry helper"]
        );
        assert_eq!(instructions_in("fix it, and please don't push to main"), ["don't push to main"]);
        assert_eq!(instructions_in("Remember this:\nNever push to main"), ["Never push to main"]);
        assert_eq!(instructions_in("Use pnpm, not npm"), ["Use pnpm, not npm"]);
        assert_eq!(instructions_in("커밋은 항상 영어로 써 줘. 시작해"), ["커밋은 항상 영어로 써 줘"]);
    }

    #[test]
    fn a_remark_a_question_or_a_quote_is_none() {
        for prompt in [
            "I don't see the button",
            "never mind, go on",
            "don't you have tests?",
            "> Always quote this line",
            "it starts but never gets past the logo",
            "error: the copy is stale; use sync instead",
            "can you review this:\nStop streaming the whole pack",
        ] {
            assert_eq!(instructions_in(prompt), [] as [&str; 0], "{prompt}");
        }
    }
}
