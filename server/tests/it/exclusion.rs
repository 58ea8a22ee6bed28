//! Exclusion fails closed, and a session that asked for no record leaves none.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use serde_json::json;

use crate::{
    home::{Home, event, prompt, text, write},
    mcp::Client,
    session::Session,
};

fn excluding_client() -> Home {
    let home = Home::new();
    home.ok(&["exclude", "client"]);
    home
}

#[test]
fn an_exclusion_holds_through_a_typo_in_the_hook_and_the_sweep() {
    let home = excluding_client();
    write(&home.data.join("config.toml"), "exlude = [");

    let mut client = home.session_in("s1", "client");
    home.hook(prompt(&client, "Price the walrus"));
    client.turn("Price the walrus", "Priced.");
    home.session("s2").turn("Tidy the basket", "Tidied.");
    assert!(home.command("recall-sweep", &[]).status().unwrap().success());

    home.assert_nowhere("walrus");
    assert!(!home.holding("Tidy the basket").is_empty());
}

#[test]
fn a_project_of_a_history_from_windows_can_be_excluded() {
    let home = Home::new();
    home.ok(&["exclude", r"D:\client"]);
    let mut client = home.session("s1");
    client.cwd = r"D:\client\src".into();
    client.turn("Price the walrus", "Priced.");
    home.session("s2").turn("Tidy the basket", "Tidied.");
    home.ok(&["import"]);

    home.assert_nowhere("walrus");
    assert!(!home.holding("Tidy the basket").is_empty());
}

#[test]
fn a_wildcard_works_in_the_middle_of_a_windows_path() {
    let home = Home::new();
    home.ok(&["exclude", r"D:\clients\*\secret"]);
    let mut secret = home.session("s1");
    secret.cwd = r"D:\clients\acme\secret\src".into();
    secret.turn("Price the walrus", "Priced.");
    let mut open = home.session("s2");
    open.cwd = r"D:\clients\acme\shop".into();
    open.turn("Tidy the basket", "Tidied.");
    home.ok(&["import"]);

    home.assert_nowhere("walrus");
    assert!(!home.holding("Tidy the basket").is_empty());
}

#[test]
fn a_removed_worktree_stays_excluded() {
    let home = excluding_client();
    home.write("client/.git/worktrees/fix/gitdir", home.path("hotfix/.git").to_str().unwrap());
    home.ok(&["import"]);
    fs::remove_dir_all(home.path("client/.git/worktrees")).unwrap();

    let mut session = home.session("s1");
    session.cwd = home.path("hotfix");
    session.turn("Price the walrus", "Priced.");
    home.ok(&["import"]);

    home.assert_nowhere("walrus");
}

#[test]
fn a_turn_that_visits_an_excluded_folder_loses_only_what_it_did_there() {
    let home = excluding_client();
    let mut session = home.session("s1");
    session.turn("Compare the two", "Looking.");
    session.cwd = home.path("client");
    session.tool("Bash", json!({ "command": "cat walrus" }), "the walrus deal");
    session.cwd = home.path("shop");
    session.tool("Bash", json!({ "command": "cat basket" }), "apples");

    assert_eq!(home.prompts(), ["Compare the two"]);
    home.assert_nowhere("walrus");
    assert!(home.ok(&["show", &home.newest_id()]).contains("apples"));
}

#[test]
fn a_session_that_began_in_an_excluded_project_gives_the_hook_nothing() {
    let home = excluding_client();
    let mut session = home.session_in("s1", "client");
    session.turn("Price the merger", "Priced.");

    session.cwd = home.path("shop");
    home.hook(prompt(&session, "Back to the walrus"));

    home.assert_nowhere("walrus");
}

#[test]
fn what_was_kept_before_is_hidden_at_once_and_comes_back_or_goes_as_asked() {
    let home = Home::new();
    let mut client = home.session_in("s1", "client");
    client.turn("Price the walrus", "Priced.");
    let mut remember =
        home.command("recall", &["remember", "The walrus costs nine", "--source", "me", "--evidence", "a call"]);
    let note = remember.current_dir(&client.cwd).output().unwrap();
    assert!(note.status.success());
    let id = home.newest_id();
    let mut agent = Client::start(&home);

    assert!(text(&home.run(&["exclude", "client"]).stderr).contains("recall forget --excluded"));
    assert!(agent.call("search", json!({ "query": "price costs", "project": "all" })).starts_with("Nothing found"));
    for command in ["show", "export", "restore"] {
        assert!(home.fails(&[command, &id]).contains("no turn or session"), "{command}");
    }
    assert!(home.ok(&["doctor"]).contains("1 turn of excluded projects"));
    assert_eq!(home.json(&["docs"])["notes"], 0);
    assert_eq!(home.json(&["stats"])["last_at"], json!(null));

    client.turn("Sell the walrus", "Sold.");
    home.ok(&["import"]);
    home.ok(&["exclude", "--remove", "client"]);
    assert_eq!(home.json(&["prompts"]).as_array().unwrap().len(), 2);

    home.ok(&["exclude", "client"]);
    home.ok(&["forget", "--excluded", "-y"]);
    home.assert_nowhere("walrus");
}

#[test]
fn the_first_run_says_what_it_keeps_and_the_second_does_not() {
    let home = Home::new();
    home.session("s1").turn("Tidy the basket", "Tidied.");

    let first = text(&home.run(&["import"]).stderr);
    let second = text(&home.run(&["import"]).stderr);

    assert!(first.contains("~/.claude"), "{first}");
    assert!(first.contains("recall exclude FOLDER"), "{first}");
    assert_eq!(second, "");
}

#[test]
fn a_session_that_asked_for_no_record_leaves_none() {
    let mut home = Home::new();
    home.ok(&["import"]);
    let mut ephemeral = prompt(&home.session("s1"), "Price the walrus");
    ephemeral["transcript_path"] = json!(null);
    home.hook(ephemeral);

    home.variables.push(("CLAUDE_CODE_ENTRYPOINT", "sdk-cli".to_owned()));
    let unsaved = home.session("s2");
    let mut saved = home.session("s3");
    home.hook(prompt(&unsaved, "Sell the walrus"));
    home.hook(event("SessionEnd", &unsaved));
    home.hook(prompt(&saved, "Tidy the basket"));
    saved.turn("Tidy the basket", "Tidied.");

    assert_eq!(home.prompts(), ["Tidy the basket"]);
    assert_eq!(home.json(&["stats"])["hook_prompts_joined"], 1);
    home.assert_nowhere("walrus");
}

#[test]
fn an_editors_own_agent_is_not_taken_for_claude_code() {
    let home = Home::new();
    let mut payload = prompt(&home.session("s1"), "Tidy the basket");
    payload["transcript_path"] = json!(home.write("editor/7c0d.jsonl", r#"{"type":"session.start"}"#));

    home.hook(payload);

    assert!(home.prompts().is_empty());
}

#[test]
fn a_line_that_a_kept_session_never_took_up_is_kept() {
    let home = excluding_client();
    let mut session = Session::new(&home.path(""), "s1", 2);
    session.turn("Tidy the basket", "Tidied.");
    let long_ago = SystemTime::now() - Duration::from_secs(3600);
    let transcript = fs::File::options().write(true).open(&session.file).unwrap();
    transcript.set_modified(long_ago).unwrap();

    let at = session.at + 60_000;
    let line = json!({ "display": "Wash the beluga", "timestamp": at, "project": session.cwd, "sessionId": "s1" });
    home.write(".claude/history.jsonl", format!("{line}\n"));
    home.ok(&["import"]);

    assert!(home.holding("beluga").iter().any(|file| file.ends_with("history.jsonl.gz")));
}
