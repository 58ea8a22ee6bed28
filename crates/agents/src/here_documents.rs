//! The files that a shell command wrote from a here-document, as in `cat > a.txt <<EOF`.

use std::{borrow::Cow, str::Lines};

use recall_model::{Action, Change, FileEdit, Segment, text::joined};

/// The changes that a call really made: those of a tool that worked, and those that its shell wrote.
pub fn made_edits(call: &Segment) -> Cow<'_, [FileEdit]> {
    match &call.call.action {
        // A later step may have failed after the file was written. A command that never ran has no status.
        Action::Shell { command, exit_status } if call.edits.is_empty() => {
            let has_run = !call.is_error || exit_status.is_some();
            Cow::Owned(if has_run { written_by(command, &call.call.folder) } else { Vec::new() })
        }
        _ if call.is_error => Cow::Borrowed(&[]),
        _ => Cow::Borrowed(&call.edits),
    }
}

fn written_by(script: &str, folder: &str) -> Vec<FileEdit> {
    let mut edits = Vec::new();
    if !script.contains("<<") {
        return edits;
    }

    let mut folder = folder.to_owned();
    let mut lines = script.lines();
    while let Some(line) = lines.next() {
        for command in line.split("&&").flat_map(|commands| commands.split(';')) {
            let words = words_of(command);
            if let [program, place] = &words[..]
                && program == "cd"
            {
                folder = joined(&folder, place);
            }
            let Some(content) = here_document(&words, &mut lines) else { continue };
            let Some(output) = output_of(&words) else { continue };

            let path = joined(&folder, output.path);
            // Only the shell knew what a variable or `~` stood for.
            if !path.contains(['$', '`'])
                && !path.contains("/~")
                && !path.starts_with('~')
                && !path.starts_with("/dev/")
            {
                let change = if output.appends {
                    Change::Replace { old: String::new(), new: content }
                } else {
                    Change::Write { content }
                };
                edits.push(FileEdit { path, change });
            }
        }
    }
    edits
}

/// Each `<<`, `>`, `>>` and `|` is a word of its own. Empty if a quote runs on into the next line.
fn words_of(command: &str) -> Vec<String> {
    let without_error_output = command.replace("2>&1", "").replace("2>/dev/null", "");
    let spaced =
        without_error_output.replace("<<", " << ").replace('>', " > ").replace(" >  > ", " >> ").replace('|', " | ");
    shlex::split(&spaced).unwrap_or_default()
}

/// Takes from `lines` the text that the command is fed, if it is fed one.
fn here_document(words: &[String], lines: &mut Lines<'_>) -> Option<String> {
    let mut after_sign = words.iter().skip_while(|word| *word != "<<").skip(1);
    let marker = after_sign.next().filter(|marker| !marker.starts_with('<'))?;
    let strips_tabs = marker.starts_with('-');
    let end = if marker == "-" { after_sign.next()? } else { marker.trim_start_matches('-') };

    let mut content = String::new();
    for line in lines {
        let line = if strips_tabs { line.trim_start_matches('\t') } else { line };
        if line == end {
            break;
        }
        content.extend([line, "\n"]);
    }
    Some(content)
}

struct Output<'a> {
    path: &'a str,
    appends: bool,
}

/// Where the text goes unchanged. Any program but `cat` and `tee` may do anything with it.
fn output_of(words: &[String]) -> Option<Output<'_>> {
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| *word != "sudo").collect();
    let stages: Vec<&[&str]> = words.split(|word| *word == "|").collect();
    match stages[..] {
        [["tee", arguments @ ..]] | [["cat", "<<", ..], ["tee", arguments @ ..]] => {
            let appends = arguments.iter().any(|word| matches!(*word, "-a" | "--append"));
            let path = arguments.iter().find(|word| !word.starts_with('-'))?;
            (!matches!(*path, "<<" | ">")).then_some(Output { path, appends })
        }
        [["cat", arguments @ ..]] => {
            let redirection = arguments.windows(2).find(|pair| matches!(pair[0], ">" | ">>"))?;
            Some(Output { path: redirection[1], appends: redirection[0] == ">>" })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(script: &str, expected: &[&str]) {
        let describe = |edit: FileEdit| match edit.change {
            Change::Write { content } => format!("{} = {content}", edit.path),
            Change::Replace { new, .. } => format!("{} += {new}", edit.path),
            other => format!("{other:?}"),
        };
        let found: Vec<String> = written_by(script, "/shop").into_iter().map(describe).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn cat_and_tee_write_their_text() {
        check("cat > a.py <<'EOF'\nx = 1\nEOF", &["/shop/a.py = x = 1\n"]);
        check("cat <<EOF >>\"my notes\"\nx\nEOF", &["/shop/my notes += x\n"]);
        check("cat <<- END | sudo tee -a /etc/x >/dev/null\n\tx\n\tEND", &["/etc/x += x\n"]);
        check("cd src && tee a <<A\n1\nA\ncat > b <<B\n2\nB", &["/shop/src/a = 1\n", "/shop/src/b = 2\n"]);
    }

    #[test]
    fn text_that_a_program_reads_is_no_file() {
        check("python3 - > out.txt <<EOF\ncat > a <<X\nEOF", &[]);
        check("git commit -m \"$(cat <<'EOF'\nFix a > b\nEOF\n)\"", &[]);
        check("cat > $TMP/a <<EOF\nx\nEOF", &[]);
        check("cat > a <<< word", &[]);
    }
}
