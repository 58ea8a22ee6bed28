//! Commands as one line, for the settings files that take no list of arguments.

pub fn line(command: &[String]) -> String {
    let quote = if cfg!(windows) { for_bash_and_powershell } else { for_sh };
    command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

fn for_sh(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| for_bash_and_powershell(word), Into::into)
}

/// On Windows an agent may use either shell. PowerShell takes a line that starts with a quote for
/// a string, so only the awkward stretches of a word are quoted, in ways that both read alike.
fn for_bash_and_powershell(word: &str) -> String {
    let quote_for = |c: char| match c {
        _ if c.is_alphanumeric() || "/:._-".contains(c) => "",
        // PowerShell counts the curly ones as single quotes too.
        '\'' | '\u{2018}'..='\u{201b}' => "\"",
        _ => "'",
    };
    let characters: Vec<char> = word.chars().collect();
    let stretches = characters.chunk_by(|a, b| quote_for(*a) == quote_for(*b));
    stretches.map(|stretch| format!("{0}{1}{0}", quote_for(stretch[0]), String::from_iter(stretch))).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::{os::unix::fs::symlink, process::Command};

    use super::*;

    /// PowerShell is tried where it is installed.
    #[test]
    fn awkward_paths_reach_the_program_whole() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("Sam's ’data’ & $HOME `x` (1); 한글");
        std::fs::create_dir(&folder).unwrap();
        symlink("/bin/echo", folder.join("echo")).unwrap();
        let words = [folder.join("echo"), folder.clone()].map(|path| path.to_str().unwrap().to_owned());
        let has_powershell = Command::new("pwsh").arg("-Version").env("HOME", scratch.path()).output().is_ok();
        for shell in ["sh", "bash"].into_iter().chain(has_powershell.then_some("pwsh")) {
            let quote = if shell == "sh" { for_sh } else { for_bash_and_powershell };
            let line = words.each_ref().map(|word| quote(word)).join(" ");
            let ran = Command::new(shell).args(["-c", &line]).env("HOME", scratch.path()).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&ran.stdout).trim_end(), words[1], "{shell} -c {line}");
        }
    }
}
