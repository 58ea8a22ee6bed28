//! What a command line runs. This reads as much of the shell's language as it takes to tell that, and runs nothing.

use std::{iter::Peekable, str::Chars};

use recall_model::text::file_name;

/// Programs and keywords that only start the command after them.
const WRAPPERS: [&str; 14] =
    ["sudo", "env", "time", "timeout", "gtimeout", "nice", "nohup", "exec", "then", "do", "else", "if", "!", "{"];

const TRIVIAL: [&str; 22] = [
    "cd",
    "pushd",
    "popd",
    "echo",
    "printf",
    "export",
    "set",
    "unset",
    "source",
    ".",
    "true",
    ":",
    "sleep",
    "exit",
    "for",
    "while",
    "done",
    "fi",
    "}",
    "esac",
    "wait",
    "Set-Location",
];
const LOOKS: [&str; 50] = [
    "cat",
    "head",
    "tail",
    "grep",
    "egrep",
    "rg",
    "ag",
    "ls",
    "tree",
    "pwd",
    "wc",
    "nl",
    "sort",
    "uniq",
    "cut",
    "tr",
    "awk",
    "jq",
    "yq",
    "less",
    "diff",
    "cmp",
    "test",
    "[",
    "[[",
    "which",
    "command",
    "type",
    "file",
    "stat",
    "du",
    "df",
    "ps",
    "pgrep",
    "lsof",
    "date",
    "whoami",
    "uname",
    "printenv",
    "xxd",
    "od",
    "strings",
    "tee",
    "column",
    "fd",
    "Get-Content",
    "Get-ChildItem",
    "Select-String",
    "Select-Object",
    "Test-Path",
];
const GIT_LOOKS: [&str; 17] = [
    "status",
    "log",
    "diff",
    "show",
    "blame",
    "grep",
    "ls-files",
    "ls-tree",
    "ls-remote",
    "rev-parse",
    "rev-list",
    "cat-file",
    "merge-base",
    "describe",
    "check-ignore",
    "reflog",
    "for-each-ref",
];
const FORGE_LOOKS: [&str; 6] = ["view", "list", "diff", "status", "checks", "search"];

/// One program, with its arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// Without quotes, redirections, and whatever only starts the program. Never empty.
    pub words: Vec<String>,
    /// The variables that are set for it alone, each as `NAME=value`.
    pub variables: Vec<String>,
    /// How it follows the step before it.
    pub link: Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Link {
    /// It runs only if that one has passed.
    And,
    Pipe,
    #[default]
    Other,
}

impl Step {
    /// Without its folder.
    pub fn program(&self) -> &str {
        file_name(&self.words[0]).trim_end_matches(".exe")
    }

    pub fn arguments(&self) -> &[String] {
        &self.words[1..]
    }

    /// Whether it does nothing but prepare the shell, or print a remark.
    pub fn is_trivial(&self) -> bool {
        TRIVIAL.contains(&self.program())
    }

    /// Whether it only looks at something, or passes on what it is given.
    pub fn only_looks(&self) -> bool {
        let has_argument = |start: &str| self.arguments().iter().any(|argument| argument.starts_with(start));
        let mut subcommands =
            self.arguments().iter().filter(|word| word.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
        match self.program() {
            "sed" => !has_argument("-i"),
            "find" => !has_argument("-delete") && !has_argument("-exec"),
            "git" => {
                subcommands.find(|word| !word.starts_with('-')).is_some_and(|word| GIT_LOOKS.contains(&word.as_str()))
            }
            "gh" | "glab" => subcommands.take(2).any(|word| FORGE_LOOKS.contains(&word.as_str())),
            program => LOOKS.contains(&program),
        }
    }

    pub fn does_work(&self) -> bool {
        !self.is_trivial() && !self.only_looks()
    }
}

/// In the order in which they are written. The text of a here-document is left out.
pub fn steps(command_line: &str) -> Vec<Step> {
    let mut reader = Reader { rest: command_line.chars().peekable(), markers: Vec::new() };
    let mut steps = Vec::new();
    let mut link = Link::Other;
    while reader.rest.peek().is_some() {
        let (words, next_link) = reader.simple_command();
        if words.is_empty() {
            continue;
        }
        steps.extend(step_of(words, link));
        link = next_link;
    }
    steps
}

fn step_of(words: Vec<String>, link: Link) -> Option<Step> {
    let mut step = Step { link, ..Step::default() };
    let mut is_wrapped = false;
    for word in words {
        let is_option_of_wrapper = is_wrapped && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if !step.words.is_empty() {
            step.words.push(word);
        } else if is_assignment(&word) {
            step.variables.push(word);
        } else if WRAPPERS.contains(&word.as_str()) {
            is_wrapped = true;
        } else if !is_option_of_wrapper {
            step.words.push(word);
        }
    }
    (!step.words.is_empty()).then_some(step)
}

fn is_assignment(word: &str) -> bool {
    let Some((name, _)) = word.split_once('=') else { return false };
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    /// The lines that end the here-documents which start after this line.
    markers: Vec<String>,
}

impl Reader<'_> {
    /// The words up to the next operator, and what that is.
    fn simple_command(&mut self) -> (Vec<String>, Link) {
        let mut words = Vec::new();
        while let Some(&next) = self.rest.peek() {
            match next {
                ' ' | '\t' | '\r' => drop(self.rest.next()),
                '#' => while self.rest.next_if(|c| *c != '\n').is_some() {},
                '<' | '>' => self.redirection(),
                '\n' | ';' | '&' | '|' | '(' | ')' => return (words, self.operator()),
                _ => words.extend(self.argument()),
            }
        }
        (words, Link::Other)
    }

    fn operator(&mut self) -> Link {
        match self.rest.next() {
            Some('|') if self.rest.next_if_eq(&'|').is_none() => Link::Pipe,
            Some('&') if self.rest.next_if_eq(&'&').is_some() => Link::And,
            Some('\n') => {
                self.skip_here_documents();
                Link::Other
            }
            _ => Link::Other,
        }
    }

    /// `None` for the number of a stream, as in `2>&1`, and for a line break that is escaped.
    fn argument(&mut self) -> Option<String> {
        let word = self.word();
        let is_stream = matches!(word.as_str(), "1" | "2") && self.rest.peek() == Some(&'>');
        (!is_stream && !word.is_empty()).then_some(word)
    }

    fn redirection(&mut self) {
        let mut sign = String::new();
        while let Some(c) = self.rest.next_if(|c| matches!(c, '<' | '>' | '&' | '-')) {
            sign.push(c);
        }
        while self.rest.next_if_eq(&' ').is_some() {}
        let target = self.word();
        if sign == "<<" || sign == "<<-" {
            self.markers.push(target);
        }
    }

    fn skip_here_documents(&mut self) {
        for marker in std::mem::take(&mut self.markers) {
            while self.rest.peek().is_some() {
                let line: String = self.rest.by_ref().take_while(|c| *c != '\n').collect();
                if line.trim() == marker {
                    break;
                }
            }
        }
    }

    fn word(&mut self) -> String {
        let mut word = String::new();
        while let Some(c) = self.rest.next_if(|c| !" \t\r\n;&|()<>".contains(*c)) {
            match c {
                '\'' => word.extend(self.rest.by_ref().take_while(|c| *c != '\'')),
                '"' => self.double_quoted(&mut word),
                '\\' => word.extend(self.rest.next().filter(|escaped| *escaped != '\n')),
                '$' => self.expansion(&mut word),
                _ => word.push(c),
            }
        }
        word
    }

    fn double_quoted(&mut self, word: &mut String) {
        while let Some(c) = self.rest.next() {
            match c {
                '"' => return,
                '\\' => word.push(self.rest.next_if(|c| matches!(c, '"' | '\\' | '$' | '`')).unwrap_or('\\')),
                '$' => self.expansion(word),
                _ => word.push(c),
            }
        }
    }

    /// After a `$`. A command in brackets stays as it is written.
    fn expansion(&mut self, word: &mut String) {
        word.push('$');
        if self.rest.peek() != Some(&'(') {
            return;
        }
        let mut depth = 0;
        for c in self.rest.by_ref() {
            word.push(c);
            depth += i32::from(c == '(') - i32::from(c == ')');
            if depth == 0 {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(command_line: &str, expected: &[&str]) {
        let describe =
            |step: Step| format!("{}{}", if step.link == Link::Pipe { "| " } else { "" }, step.words.join(","));
        assert_eq!(steps(command_line).into_iter().map(describe).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn operators_split_steps_unless_they_are_quoted() {
        check("cd 'my shop' && go test ./... 2>&1 | tail -5", &["cd,my shop", "go,test,./...", "| tail,-5"]);
        check("echo \"a; b\" || (ls >out.txt)", &["echo,a; b", "ls"]);
        check("make \\\n  all # then; more", &["make,all"]);
    }

    #[test]
    fn wrappers_and_variables_are_set_aside() {
        check("CI=1 timeout -k 5 60s npm test", &["npm,test"]);
        check("A=$(pwd; ls)", &[]);
    }

    #[test]
    fn a_here_document_is_not_run() {
        check("cat > a <<'EOF'\nrm -rf x\nEOF\nls", &["cat", "ls"]);
        check(
            "git commit -m \"$(cat <<'EOF'\nSay \"hi\"\nEOF\n)\"",
            &["git,commit,-m,$(cat <<'EOF'\nSay \"hi\"\nEOF\n)"],
        );
    }
}
