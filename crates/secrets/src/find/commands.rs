//! Passwords that are given to a program by a short flag, which means something else to other programs.

use std::ops::Range;

use memchr::memmem;

use super::{
    Kind, Secret,
    bytes::{line_break, run, short_run, starts_word},
    looks::is_placeholder,
    named::quoted,
};

const MAX_COMMAND_BYTES: usize = 400;

/// Each program, and what comes just before its password. A flag that ends in `:` takes `name:password`.
const PROGRAMS: &[(&str, &[&str])] = &[
    ("curl ", &[" -u :", " --user :"]),
    ("sshpass ", &[" -p ", " -p"]),
    ("mysql", &[" -p"]),
    ("mariadb", &[" -p"]),
    ("docker login ", &[" -p "]),
    ("podman login ", &[" -p "]),
    ("az login ", &[" -p "]),
    ("mongosh ", &[" -p "]),
    ("mongodump ", &[" -p "]),
    ("redis-cli ", &[" -a "]),
    ("valkey-cli ", &[" -a "]),
    ("sqlcmd ", &[" -P "]),
    ("ldapsearch ", &[" -w "]),
    ("gh secret set ", &[" --body ", " -b "]),
    // A line of `.netrc`.
    ("machine ", &[" login * password "]),
];

pub fn programs() -> Vec<&'static str> {
    PROGRAMS.iter().map(|(program, _)| *program).collect()
}

pub fn password(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let (_, flags) = PROGRAMS.iter().find(|(program, _)| program.as_bytes() == &text[word.clone()])?;
    if !starts_word(text, word.start) {
        return None;
    }
    let command = &text[word.start..command_end(text, word.start)];
    let start = flags.iter().find_map(|flag| after_flag(command, flag))?;
    let place = value_at(text, word.start + start);
    (!is_placeholder(&text[place.clone()])).then_some(Secret { kind: Kind::InCommand, place })
}

fn command_end(text: &[u8], start: usize) -> usize {
    let limit = text.len().min(start + MAX_COMMAND_BYTES);
    let ends_command = |at: &usize| {
        let rest = &text[*at..];
        let is_continued = text[..*at].ends_with(b"\\");
        let starts_next = [b" | ", b" &&", b" ; "].iter().any(|sign| rest.starts_with(*sign));
        starts_next || (line_break(text, *at).is_some_and(|length| length <= 2) && !is_continued)
    };
    (start..limit).find(ends_command).unwrap_or(limit)
}

/// Where the password starts. A `*` in `flag` stands for one word.
fn after_flag(command: &[u8], flag: &str) -> Option<usize> {
    let (opening, rest) = flag.split_once(['*', ':']).unwrap_or((flag, ""));
    let at = memmem::find(command, opening.as_bytes())? + opening.len();
    if opening == flag {
        return Some(at);
    }
    let between = if flag.ends_with(':') { ":" } else { rest };
    let name = short_run(command, at, |byte| byte.is_ascii_graphic() && byte != b':');
    command[name.end..].starts_with(between.as_bytes()).then_some(name.end + between.len())
}

fn value_at(text: &[u8], start: usize) -> Range<usize> {
    quoted(text, start)
        .unwrap_or_else(|| run(text, start, |byte| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)))
}
