//! From a file, a line or a commit to the turn that made it.

use std::fs;

use serde_json::{Value, json};

use crate::{home::Home, insight::write_pi_session};

/// Each turn that `blame` names, as its prompt and then the confidence.
fn blamed(home: &Home, target: &str) -> Vec<String> {
    let turns = home.json(&["blame", target]);
    let describe = |turn: &Value| format!("{} {}", turn["prompt"], turn["confidence"]).replace('"', "");
    turns.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_line_leads_to_its_turn_across_agents_subagents_and_worktrees() {
    let home = Home::new();
    home.write("shop/.git/HEAD", "");
    home.write("shop/src/pay.rs", "// typed by hand\nlet tries = 5;\nlet backoff = jitter();\nlet ledger = open();\n");

    let mut session = home.session("s1");
    let edit = |path: &str, new: &str| json!({ "file_path": home.path(path), "old_string": "x", "new_string": new });
    session.prompt("in a worktree").tool("Edit", edit("shop/.claude/worktrees/w1/src/pay.rs", "let tries = 5;"), "ok");
    session.prompt("another file").tool("Edit", edit("shop/vendor/src/pay.rs", "let tries = 5;"), "ok");
    session.prompt("by a subagent").tool("Agent", json!({ "prompt": "go" }), "done");

    let mut subagent = home.session("s1");
    subagent.file = home.path(".claude/projects/shop/s1/subagents/agent-a1.jsonl");
    subagent.at = session.at;
    subagent.prompt("go").tool("Edit", edit("shop/src/pay.rs", "let backoff = jitter();"), "ok");

    let call = json!({
        "type": "toolCall",
        "id": "c",
        "name": "edit",
        "arguments": { "path": "./pay.rs", "oldText": "x", "newText": "let ledger = open();" },
    });
    write_pi_session(&home, "shop/src", json!({ "role": "assistant", "content": [call] }));

    assert_eq!(blamed(&home, "shop/src/pay.rs"), ["by a subagent high", "in a worktree high", "by pi high"]);
    assert_eq!(blamed(&home, "shop/src/pay.rs:1"), [] as [&str; 0]);
    assert_eq!(blamed(&home, "shop/src/pay.rs:2"), ["in a worktree high"]);
    assert_eq!(blamed(&home, "shop/src/pay.rs:3"), ["by a subagent high"]);
    assert_eq!(blamed(&home, "shop/src/pay.rs:4"), ["by pi high"]);
    assert!(home.fails(&["blame", "shop/src/pay.rs:9"]).contains("1 to 4"));
}

#[test]
fn a_commit_leads_to_the_turn_that_made_it_and_not_to_one_that_read_it() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.prompt("commit").tool(
        "Bash",
        json!({ "command": "git add . && git commit -m Fix" }),
        "[main 1a2b3c4] Fix\n 1 file changed",
    );
    session.prompt("read").tool("Bash", json!({ "command": "cat log" }), "[main 1a2b3c4] Fix");

    assert_eq!(blamed(&home, "1a2b3c4d5e6f"), ["commit high"]);
    assert_eq!(home.json(&["prompts"])[1]["commits"], json!([{ "id": "1a2b3c4", "subject": "Fix" }]));
    assert_eq!(blamed(&home, "fffffff"), [] as [&str; 0]);
}

#[test]
fn a_file_on_another_system_is_found_by_its_path_or_its_ending() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.cwd = r"C:\src\shop".into();
    let file = r"C:\src\shop\cart\total.rs";
    let edit =
        json!({ "file_path": file, "old_string": "let rate = 19;", "new_string": "let rate = lookup(country);" });
    session.prompt("write").tool("Write", json!({ "file_path": file, "content": "use tax;\nlet rate = 19;\n" }), "ok");
    session.prompt("edit").tool("Edit", edit, "ok");

    for name in [file, "C:/src/shop/cart/total.rs", "cart/total.rs", "total.rs"] {
        assert_eq!(blamed(&home, name), ["edit high", "write high"], "{name}");
        assert_eq!(blamed(&home, &format!("{name}:2")), ["edit high"], "{name}");
    }
    assert_eq!(blamed(&home, "tal.rs"), [] as [&str; 0]);

    session.prompt("other").tool("Write", json!({ "file_path": r"C:\src\shop\tax\total.rs", "content": "x" }), "ok");
    assert!(home.fails(&["blame", "total.rs"]).contains("cart/total.rs\n  tax/total.rs"));
}

#[test]
fn a_here_document_is_credited() {
    let home = Home::new();
    home.write("shop/run.sh", "exec ./serve --port 8123\n");
    let command = "cat > run.sh <<'EOF'\nexec ./serve --port 8123\nEOF";
    home.session_in("s1", "shop").prompt("by the shell").tool("Bash", json!({ "command": command }), "");

    assert_eq!(blamed(&home, "shop/run.sh:1"), ["by the shell high"]);
}

#[test]
fn blame_follows_a_rename_but_not_a_later_file_of_the_old_name() {
    let home = Home::new();
    fs::create_dir(home.path("stand-ins")).unwrap();
    std::os::unix::fs::symlink("/usr/bin/git", home.path("stand-ins/git")).unwrap();
    let git = |arguments: &[&str]| {
        let mut git = std::process::Command::new("/usr/bin/git");
        git.env_clear().env("GIT_AUTHOR_DATE", "2021-01-01T00:00:00Z");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(arguments);
        assert!(git.current_dir(home.path("shop")).output().unwrap().status.success());
    };

    let content = "ATTEMPTS = settings.max_attempts\n";
    let old = home.write("shop/retry.py", content);
    git(&["init"]);
    git(&["add", "."]);
    git(&["commit", "-m", "Add"]);
    for (from, to) in [("retry.py", "wait.py"), ("wait.py", "backoff.py")] {
        git(&["mv", from, to]);
        git(&["commit", "-m", "Rename"]);
    }

    for (id, days_ago) in [("before", 4000), ("after", 0)] {
        let mut session = home.session(id);
        session.at -= days_ago * recall_model::DAY;
        session.prompt(id).tool("Write", json!({ "file_path": old, "content": content }), "ok");
    }

    assert_eq!(blamed(&home, "shop/backoff.py:1"), ["before high"]);
}
