//! Commands as one line, for the settings files that take no list of arguments.

use std::path::Path;

use recall_config::Platform;

pub fn line(command: &[String], platform: Platform) -> String {
    let quote = if platform == Platform::Windows { for_windows } else { for_sh };
    command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Whether `line` is `command` with the home folder written as `$HOME`, `${HOME}` or `~`, as people who share their
/// settings between computers do.
pub fn stands_for(line: &str, command: &[String], home: &Path) -> bool {
    let expanded = with_home_expanded(line, &home.to_string_lossy());
    let words = shlex::split(&expanded).unwrap_or_default();
    expanded != line && words.iter().map(Path::new).eq(command.iter().map(Path::new))
}

/// Does what `sh` would do, for those three spellings alone.
fn with_home_expanded(line: &str, home: &str) -> String {
    let mut expanded = String::new();
    let mut open_quote = None;
    let mut rest = line;
    while let Some(next) = rest.chars().next() {
        if open_quote != Some('\'')
            && let Some(after) = after_variable(rest)
        {
            if open_quote.is_some() {
                // The double quotes are closed around the home folder, which has quotes of its own.
                expanded += &format!("\"{}\"", for_sh(home));
            } else {
                // Outside quotes, a space in it splits the word, as it does in a shell.
                expanded += home;
            }
            rest = after;
            continue;
        }

        let starts_word = open_quote.is_none() && (expanded.is_empty() || expanded.ends_with(' '));
        if starts_word && rest.starts_with("~/") {
            expanded += &for_sh(home);
            rest = &rest[1..];
            continue;
        }

        let mut length = next.len_utf8();
        match next {
            // The character after a backslash is copied with it.
            '\\' if open_quote != Some('\'') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '\'' | '"' if open_quote.is_none() => open_quote = Some(next),
            _ if open_quote == Some(next) => open_quote = None,
            _ => {}
        }
        expanded += &rest[..length];
        rest = &rest[length..];
    }
    expanded
}

/// What follows, if `text` starts with `${HOME}` or `$HOME`.
fn after_variable(text: &str) -> Option<&str> {
    if let Some(after) = text.strip_prefix("${HOME}") {
        return Some(after);
    }
    let after = text.strip_prefix("$HOME")?;
    let is_longer_name = after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if is_longer_name { None } else { Some(after) }
}

fn for_sh(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| for_windows(word), Into::into)
}

/// On Windows an agent may use Git Bash, PowerShell or cmd.exe. PowerShell takes a line that starts with a quote for a
/// string, so only the awkward stretches of a word are quoted. cmd.exe knows only double quotes, so single ones are
/// kept for what the other two would expand inside those.
fn for_windows(word: &str) -> String {
    let characters: Vec<char> = word.chars().collect();
    let mut quoted = String::new();
    for stretch in characters.chunk_by(|a, b| windows_quote(*a) == windows_quote(*b)) {
        let quote = windows_quote(stretch[0]);
        quoted += quote;
        quoted.extend(stretch);
        quoted += quote;
    }
    quoted
}

/// Empty if the character needs none.
fn windows_quote(character: char) -> &'static str {
    if character.is_alphanumeric() || "/:._-".contains(character) {
        return "";
    }
    match character {
        // PowerShell counts the curly ones as double quotes too.
        '$' | '`' | '\\' | '"' | '\u{201c}'..='\u{201e}' => "'",
        _ => "\"",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// PowerShell is tried where it is installed.
    #[cfg(unix)]
    #[test]
    fn awkward_paths_reach_the_program_whole() {
        use std::process::Command;
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("Sam's ’data’ & $HOME `x` (1); 한글");
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink("/bin/echo", folder.join("echo")).unwrap();
        let words = [folder.join("echo"), folder.clone()].map(|path| path.to_str().unwrap().to_owned());
        let has_powershell = Command::new("pwsh").arg("-Version").env("HOME", scratch.path()).output().is_ok();
        for shell in ["sh", "bash"].into_iter().chain(has_powershell.then_some("pwsh")) {
            let line = line(&words, if shell == "sh" { Platform::MacOs } else { Platform::Windows });
            let ran = Command::new(shell).args(["-c", &line]).env("HOME", scratch.path()).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&ran.stdout).trim_end(), words[1], "{shell} -c {line}");
        }
    }

    #[test]
    fn a_windows_name_gets_the_only_quotes_that_cmd_knows() {
        let command = ["C:/Users/Sam O'Neil (R&D)/recall-hook.exe".to_owned()];
        assert_eq!(line(&command, Platform::Windows), r#"C:/Users/Sam" "O"'"Neil" ("R"&"D")"/recall-hook.exe"#);
    }

    #[test]
    fn a_line_with_the_home_folder_as_a_variable_is_known_where_a_shell_would_expand_it() {
        let command = ["/Users/kim/App Data/hook".to_owned(), "--flag".to_owned()];
        for (line, expected) in [
            (r#""$HOME/App Data/hook" --flag"#, true),
            ("${HOME}'/App Data/hook' --flag", true),
            (r"~/App\ Data/hook --flag", true),
            ("'$HOME/App Data/hook' --flag", false),
            (r#""~/App Data/hook" --flag"#, false),
            (r#""\$HOME/App Data/hook" --flag"#, false),
            (r#""$HOMES/App Data/hook" --flag"#, false),
            (r#""$HOME/Other/hook" --flag"#, false),
        ] {
            assert_eq!(stands_for(line, &command, Path::new("/Users/kim")), expected, "{line}");
        }
        let command = ["/Users/Kim Lee/hook".to_owned()];
        assert!(stands_for(r#""$HOME/hook""#, &command, Path::new("/Users/Kim Lee")));
        assert!(!stands_for("$HOME/hook", &command, Path::new("/Users/Kim Lee")));
    }
}
