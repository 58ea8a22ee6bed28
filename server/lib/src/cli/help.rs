//! `recall --help`: the commands in groups, the everyday ones first.

use clap::Command;

const EXAMPLES: &str = "\
Examples:
  recall                               open the app
  recall search retry timeout          find a turn
  cargo test 2>&1 | recall fix         see what cured this error before
  recall commands docker build         get a command back
  recall handoff --last --to AGENT     go on in another agent

`recall COMMAND --help` says more of each.";

const GROUPS: [(&str, &[&str]); 8] = [
    ("Find", &["search", "pick", "show", "prompts", "list", "serve", "open"]),
    ("Get the answer", &["fix", "commands", "lessons", "decisions", "file", "blame", "recap", "usage"]),
    ("Go on with the work", &["resume", "handoff", "restore", "repeats", "reuse", "export"]),
    ("Organise", &["bookmark", "tag", "projects", "alias", "merge", "delete", "undelete", "cleanup"]),
    ("Keep private", &["exclude", "forget", "secrets"]),
    ("For agents", &["mcp", "remember", "docs", "context", "audit"]),
    ("Set up", &["install", "uninstall", "meaning", "sync", "migrate", "config", "completions", "man"]),
    ("Look after the store", &["doctor", "stats", "import", "import-file", "verify", "backup", "recover"]),
];
const NAME_WIDTH: usize = 15;
const USUAL_WIDTH: usize = 100;

pub fn with_groups(recall: Command) -> Command {
    let width = super::screen::Screen::of_stdout().map_or(USUAL_WIDTH, |screen| screen.width.min(USUAL_WIDTH));
    let indent = " ".repeat(NAME_WIDTH);
    let mut listing = String::new();
    for (heading, names) in GROUPS {
        listing += &format!("{heading}:\n");
        for command in names.iter().filter_map(|name| recall.find_subcommand(name)) {
            let name = format!("{:NAME_WIDTH$}", format!("  {}", command.get_name()));
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            listing +=
                &textwrap::fill(&about, textwrap::Options::new(width).initial_indent(&name).subsequent_indent(&indent));
            listing.push('\n');
        }
        listing.push('\n');
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{listing}Options:\n{{options}}\n\n{EXAMPLES}\n"
    );
    recall.help_template(template)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_in_one_group() {
        let recall = crate::cli::definition();
        let mut commands: Vec<&str> = recall.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped: Vec<&str> = super::GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        commands.sort_unstable();
        grouped.sort_unstable();

        assert_eq!(commands, grouped);
    }
}
