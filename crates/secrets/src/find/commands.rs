//! Passwords that are given to a program by a short flag, which means something else to other programs.

use std::ops::Range;

use memchr::memmem;

use super::{
    Kind, Secret,
    bytes::{line_break, short_run, starts_word},
    looks::is_placeholder,
    quotes::{quoted, unquoted},
};

const MAX_COMMAND_BYTES: usize = 400;
/// A line break that is escaped more than once does not end a command.
const MAX_LINE_BREAK_BYTES: usize = 2;

const PROGRAMS: &[Program] = &[
    Program {
        name: "curl ",
        leads: &[Lead::User { flag: " -u ", separator: ":" }, Lead::User { flag: " --user ", separator: ":" }],
    },
    Program { name: "sshpass ", leads: &[Lead::Flag(" -p "), Lead::Flag(" -p")] },
    Program { name: "mysql", leads: &[Lead::Flag(" -p")] },
    Program { name: "mariadb", leads: &[Lead::Flag(" -p")] },
    Program { name: "docker login ", leads: &[Lead::Flag(" -p ")] },
    Program { name: "podman login ", leads: &[Lead::Flag(" -p ")] },
    Program { name: "az login ", leads: &[Lead::Flag(" -p ")] },
    Program { name: "mongosh ", leads: &[Lead::Flag(" -p ")] },
    Program { name: "mongodump ", leads: &[Lead::Flag(" -p ")] },
    Program { name: "redis-cli ", leads: &[Lead::Flag(" -a ")] },
    Program { name: "valkey-cli ", leads: &[Lead::Flag(" -a ")] },
    Program { name: "sqlcmd ", leads: &[Lead::Flag(" -P ")] },
    Program { name: "ldapsearch ", leads: &[Lead::Flag(" -w ")] },
    Program { name: "gh secret set ", leads: &[Lead::Flag(" --body "), Lead::Flag(" -b ")] },
    // A line of `.netrc`.
    Program { name: "machine ", leads: &[Lead::User { flag: " login ", separator: " password " }] },
];

pub fn programs() -> Vec<&'static str> {
    PROGRAMS.iter().map(|program| program.name).collect()
}

/// `word` is the program's name.
pub fn password(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let written = &text[word.clone()];
    let program = PROGRAMS.iter().find(|program| program.name.as_bytes() == written)?;
    if !starts_word(text, word.start) {
        return None;
    }
    let command = &text[word.start..command_end(text, word.start)];
    let offset = program.leads.iter().find_map(|lead| lead.end_in(command))?;
    let start = word.start + offset;
    let place = quoted(text, start).unwrap_or_else(|| unquoted(text, start));
    if is_placeholder(&text[place.clone()]) {
        return None;
    }
    Some(Secret { kind: Kind::InCommand, place })
}

struct Program {
    name: &'static str,
    /// In the order in which they are tried.
    leads: &'static [Lead],
}

/// What comes just before a password.
#[derive(Clone, Copy)]
enum Lead {
    Flag(&'static str),
    /// A flag, a user's name and a separator, as in `-u name:password`.
    User {
        flag: &'static str,
        separator: &'static str,
    },
}

impl Lead {
    /// Where the password starts.
    fn end_in(self, command: &[u8]) -> Option<usize> {
        match self {
            Self::Flag(flag) => after_flag(command, flag),
            Self::User { flag, separator } => {
                let name_start = after_flag(command, flag)?;
                let name = short_run(command, name_start, |byte| byte.is_ascii_graphic() && byte != b':');
                let has_separator = command[name.end..].starts_with(separator.as_bytes());
                has_separator.then_some(name.end + separator.len())
            }
        }
    }
}

fn after_flag(command: &[u8], flag: &str) -> Option<usize> {
    let start = memmem::find(command, flag.as_bytes())?;
    Some(start + flag.len())
}

fn command_end(text: &[u8], start: usize) -> usize {
    let limit = text.len().min(start + MAX_COMMAND_BYTES);
    (start..limit).find(|at| ends_command(text, *at)).unwrap_or(limit)
}

fn ends_command(text: &[u8], at: usize) -> bool {
    let rest = &text[at..];
    let starts_next = [b" | ", b" &&", b" ; "].iter().any(|sign| rest.starts_with(*sign));
    if starts_next {
        return true;
    }
    let ends_line = line_break(text, at).is_some_and(|length| length <= MAX_LINE_BREAK_BYTES);
    let is_continued = text[..at].ends_with(b"\\");
    ends_line && !is_continued
}
