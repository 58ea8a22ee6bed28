//! What is handed out stays in scope, and what is erased is no more than was named.

use std::fs;

use serde_json::json;

use crate::{
    home::{Home, text, write},
    mcp::Client,
    memory::{start_event, told},
};

const MERGER: &str = "Price the walrus merger for the board";
const PASSWORD: &str = "Tq7vLm2xKp9Wd4nR";

fn two_projects() -> Home {
    let home = Home::new();
    home.session_in("s1", "client").turn(MERGER, "The budget is nine million.");
    home.session_in("s2", "shop").turn("Tidy the basket before the sale", "The budget is one day.");
    home
}

fn join_sync(home: &mut Home, store: &str) {
    home.variables.push(("RECALL_SYNC_PASSPHRASE", "correct horse battery staple".to_owned()));
    home.ok(&["sync", "init", store]);
}

#[test]
fn an_agent_is_answered_from_its_project_and_told_how_much_lies_elsewhere() {
    let mut home = two_projects();
    let merger = home.id_of(MERGER);
    let mut agent = Client::start_in(&home, &home.path("shop"));

    let own = agent.call("search", json!({ "query": "budget" }));
    assert!(own.contains("basket"), "{own}");
    assert!(!own.contains("walrus"), "{own}");
    assert!(own.contains("1 turn in another project"), "{own}");

    for wider in [json!({ "query": "budget", "project": "all" }), json!({ "query": "budget project:client" })] {
        assert!(agent.call("search", wider).contains("walrus"));
    }
    assert!(agent.call("read", json!({ "id": &merger[..6] })).starts_with('!'));
    assert!(agent.call("read", json!({ "id": merger })).contains("walrus"));

    home.variables.push(("CLAUDECODE", "1".to_owned()));
    for command in [&["search", "budget"][..], &["list"], &["prompts"]] {
        let run = |more: &[&str]| {
            home.command("recall", &[command, more].concat()).current_dir(home.path("shop")).output().unwrap()
        };
        assert!(!text(&run(&[]).stdout).contains("walrus"), "{command:?}");
        assert!(text(&run(&[]).stderr).contains("-p all"), "{command:?}");
        assert!(text(&run(&["-p", "all"]).stdout).contains("walrus"), "{command:?}");
    }
}

#[test]
fn an_agents_totals_and_sessions_keep_to_its_project() {
    let mut home = Home::new();
    let mut session = home.session_in("s1", "shop");
    session.turn("Tidy the basket before the sale", "Tidied.");
    let mut client = home.session_in("s2", "client");
    client.turn(MERGER, "Priced.").turn(MERGER, "Priced again.");
    session.cwd = client.cwd;
    session.turn(MERGER, "Priced.");
    home.variables.push(("CLAUDECODE", "1".to_owned()));

    let commands: [&[&str]; 4] =
        [&["usage", "--by", "session"], &["repeats"], &["show", "--last"], &["show", "--last", "--grep", "the"]];
    for command in commands {
        let answer = home.command("recall", command).current_dir(home.path("shop")).output().unwrap();
        assert!(answer.status.success() && !text(&answer.stdout).contains("walrus"), "{command:?}");
        assert!(text(&answer.stderr).contains("other projects"), "{command:?}");
    }
}

#[test]
fn an_agent_is_told_of_answers_in_other_projects_and_gets_them_by_name() {
    let home = two_projects();
    let mut client = home.session_in("s3", "client");
    client.turn("Test the walrus figures", "Testing.");
    client.tool("Bash", json!({ "command": "npm test" }), "Exit code 1\nTypeError: tusk is not a function");
    let mut agent = Client::start_in(&home, &home.path("shop"));

    let fix = agent.call("fix", json!({ "error": "TypeError: tusk is not a function" }));
    let commands = agent.call("lookup", json!({ "what": "commands", "query": "npm" }));

    for answer in [fix, commands] {
        assert!(answer.contains("Hits in other projects: 1") && !answer.contains("npm test"), "{answer}");
    }
    assert!(agent.call("lookup", json!({ "what": "handoff", "project": "client" })).contains("walrus"));
}

#[test]
fn an_agent_exports_from_its_project_unless_it_asks_for_more() {
    let mut home = two_projects();
    home.variables.push(("CLAUDECODE", "1".to_owned()));
    let export = |folder: &str, arguments: &[&str]| {
        home.command("recall", &[&["export"], arguments].concat()).current_dir(home.path(folder)).output().unwrap()
    };

    for (folder, own, other) in [("shop", "basket", "walrus"), ("client", "walrus", "basket")] {
        for arguments in [&["--last"][..], &["-q", "budget"], &["--agent", "claude"]] {
            let exported = text(&export(folder, arguments).stdout);
            assert!(exported.contains(own) && !exported.contains(other), "{arguments:?}: {exported}");
        }
    }
    assert!(text(&export("shop", &["-q", "budget"]).stderr).contains("1 turn in another project"));
    for wider in [&["--all"][..], &["-p", "client"]] {
        assert!(text(&export("shop", wider).stdout).contains("walrus"), "{wider:?}");
    }
}

#[test]
fn a_turn_belongs_to_the_repository_that_it_was_typed_in() {
    let home = Home::new();
    let mut session = home.session_in("s1", "shop");
    session.turn("Tidy the basket before the sale", "Tidied.");
    session.cwd = home.session_in("s2", "client").cwd;
    session.turn(MERGER, "Priced.");

    for (project, own, other) in [("shop", "basket", "walrus"), ("client", "walrus", "basket")] {
        let folder = home.path(project).display().to_string();
        let commands: [&[&str]; 3] =
            [&["context", "--cwd", &folder], &["export", "-p", project, "-f", "json"], &["list", "-p", project]];
        for command in commands {
            let answer = home.ok(command);
            assert!(answer.contains(own), "{command:?}: {answer}");
            assert!(!answer.contains(other), "{command:?}: {answer}");
        }
    }

    let usage = home.json(&["usage"]);
    assert_eq!(usage["by_project"].as_array().unwrap().len(), 2);
    assert_eq!(usage["totals"]["sessions"], 1);
}

#[test]
fn what_erases_or_exports_never_guesses_a_project() {
    let home = two_projects();
    home.session_in("s3", "workshop").turn("Feed the narwhal", "Fed.");

    assert_eq!(home.json(&["prompts", "-p", "sho"]).as_array().unwrap().len(), 2);
    for command in [&["forget", "-y"][..], &["export"]] {
        assert!(home.fails(&[command, &["-p", "sho"]].concat()).contains("workshop"));
    }

    home.ok(&["forget", "-y", "-p", "shop"]);
    assert_eq!(home.prompts(), [MERGER, "Feed the narwhal"]);
}

#[test]
fn two_agents_sessions_with_one_id_stay_apart() {
    let home = Home::new();
    home.session("same").turn("Tidy the basket", "Tidied.");
    let entry = json!({
        "type": "message",
        "id": "e1",
        "timestamp": "2026-05-01T10:00:00Z",
        "message": { "role": "user", "content": MERGER },
    });
    home.write(".pi/agent/sessions/x/2026_same.jsonl", format!("{entry}\n"));

    assert!(home.fails(&["forget", "same", "-y"]).contains("pi:same"));

    home.ok(&["forget", "pi:same", "-y"]);
    assert_eq!(home.prompts(), ["Tidy the basket"]);
}

#[test]
fn deleted_and_edited_text_is_in_no_title_summary_or_search() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn(MERGER, "Priced.").turn("Tidy the basket before the sale", "The narwhal is out.");
    session.write("user", json!(format!("Summary: {MERGER}")), json!({ "isCompactSummary": true }));
    session.write("ai-title", json!(null), json!({ "aiTitle": "Tusked mammal acquisition" }));
    let merger = home.id_of(MERGER);
    let basket = home.newest_id();
    let server = home.serve();

    home.ok(&["delete", &merger, "-y"]);
    let edit = json!({ "change": { "Edit": { "turn": basket, "path": "0", "text": "It is empty." } } }).to_string();
    let headers = server.credentials() + "Content-Type: application/json\r\n";
    let (status, _) = server.send("POST /app/change", &headers, edit.as_bytes());
    assert_eq!(status, 200);

    let shop = session.cwd.display().to_string();
    let commands: [&[&str]; 6] = [
        &["export", "s1", "--raw", "-f", "json"],
        &["export", "s1", "-f", "html"],
        &["list", "--json"],
        &["context", "--cwd", &shop, "--no-sweep"],
        &["show", &basket, "--json"],
        &["search", "--regex", "walrus|narwhal", "--json"],
    ];
    for command in commands {
        let answer = home.ok(command);
        for word in ["walrus", "narwhal", "Tusked"] {
            assert!(!answer.contains(word), "{command:?}: {answer}");
        }
    }
    assert!(home.fails(&["export", &merger]).contains("trash"));

    home.ok(&["undelete", &merger]);
    assert!(home.ok(&["list"]).contains("Tusked"));
}

#[test]
fn a_muted_source_stays_muted_after_compaction() {
    let home = two_projects();
    write(&home.data.join("config.toml"), "[memory]\nenabled = true\ndeadline_ms = 20000");
    home.session("s3").turn("Feed the narwhal before the sale", "Fed.");
    home.ok(&["import"]);

    let brief = |source| told(&home.hook(start_event(&home, "new", source)));
    assert!(brief("startup").contains("narwhal"));

    home.ok(&["audit", "--mute", "s3"]);
    let again = brief("compact");
    assert!(again.contains("basket"), "{again}");
    assert!(!again.contains("narwhal"), "{again}");
}

#[test]
fn a_secret_that_was_found_once_is_hidden_throughout_its_session() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn(&format!("Try {PASSWORD} on staging"), &format!("`{PASSWORD}` fails."));
    home.ok(&["import"]);
    session.prompt("Look at the file");
    session.tool("Bash", json!({ "command": "cat .env" }), &format!("DB_PASSWORD={PASSWORD}"));

    let commands: [&[&str]; 5] =
        [&["export", "s1"], &["list"], &["search", "fails"], &["search", "--regex", "fails"], &["repeats"]];
    for command in commands {
        assert!(!home.ok(command).contains(PASSWORD), "{command:?}");
    }
    assert!(home.ok(&["export", "s1", "--raw"]).contains(PASSWORD));
}

#[test]
fn the_sync_stores_own_secret_is_hidden() {
    let mut home = Home::new();
    let store = home.path("store").display().to_string();
    join_sync(&mut home, &store);
    let settings = fs::read_to_string(home.data.join("sync.json")).unwrap();
    let (_, rest) = settings.split_once("\"secret\"").unwrap();
    let secret = rest.split('"').nth(1).unwrap();

    home.session("s1").turn(&format!("What is {secret} for?"), "No idea.");

    assert!(!home.ok(&["export", "s1"]).contains(secret));
    assert!(home.ok(&["export", "s1", "--raw"]).contains(secret));
}

#[test]
fn a_session_goes_back_to_its_own_profile() {
    let home = Home::new();
    write(&home.data.join("config.toml"), "[[sources]]\nagent = 'claude'\npath = '~/work'");
    let mut session = home.session_in("s1", "client");
    session.file = home.path("work/projects/client/s1.jsonl");
    session.turn(MERGER, "Priced.");
    home.ok(&["import"]);
    fs::remove_file(&session.file).unwrap();

    let profile = format!("CLAUDE_CONFIG_DIR={}", home.path("work").display());
    assert_eq!(home.json(&["restore", "s1"])["command"], json!(["env", profile, "claude", "--resume", "s1"]));
    assert!(session.file.exists());

    write(&home.data.join("config.toml"), "");
    assert!(home.fails(&["restore", "s1"]).contains("Set CLAUDE_CONFIG_DIR"));
}

#[test]
fn uninstall_leaves_no_copy_of_an_agents_keys() {
    let home = two_projects();
    home.write(".claude.json", json!({ "mcpServers": { "tracker": { "env": { "TOKEN": PASSWORD } } } }).to_string());

    home.ok(&["install", "--no-service"]);
    home.ok(&["uninstall"]);

    home.assert_nowhere(PASSWORD);
}

#[test]
fn the_cookie_is_set_for_a_path_that_only_the_link_tells() {
    let home = two_projects();
    let server = home.serve();
    let host = format!("Host: {}\r\n", server.address);

    let (_, answer) = server.send(&format!("GET /?token={}", server.token), &host, b"");
    let (_, from_path) = answer.split_once("Path=").unwrap();
    let path = from_path.split(';').next().unwrap();
    assert!(path.len() > 20, "{answer}");
    assert!(answer.contains(&format!("location: {path}/\r\n")), "{answer}");

    let (status, refusal) = server.send("GET /", &host, b"");
    assert_eq!(status, 401);
    assert!(!refusal.contains(path));
}

#[test]
fn freeing_space_here_erases_nothing_there_and_a_secret_still_goes_everywhere() {
    let mut laptop = Home::new();
    let mut desktop = Home::new();
    let mut latecomer = Home::new();
    let mut session = crate::session::Session::new(&desktop.path(""), "s1", 400);
    session.turn("Feed the walrus hunter2zq", "Fed.");
    let store = laptop.path("store").display().to_string();
    join_sync(&mut desktop, &store);
    join_sync(&mut laptop, &store);

    laptop.ok(&["forget", "-y", "--until", "100d"]);
    laptop.ok(&["forget", "-y", "--text", "hunter2zq"]);
    laptop.ok(&["sync", "--repair"]);
    laptop.assert_nowhere("walrus");

    join_sync(&mut latecomer, &store);
    for other in [&desktop, &latecomer] {
        other.ok(&["sync"]);
        assert_eq!(other.prompts(), ["Feed the walrus *********"]);
    }
}

#[test]
fn a_backup_holds_only_a_slow_print_and_the_text_still_stays_out() {
    let mut home = Home::new();
    home.session("s1").turn("The pin is xhunter2zqx", "Noted.");
    home.ok(&["forget", "-y", "--text", "hunter2zq"]);

    let backup = home.path("backup");
    home.ok(&["backup", backup.to_str().unwrap()]);
    let rule = fs::read_dir(backup.join("archive/rules")).unwrap().next().unwrap().unwrap().path();
    let rule: serde_json::Value = serde_json::from_slice(&fs::read(rule).unwrap()).unwrap();
    for print in rule["texts"].as_array().unwrap() {
        assert!(print["scrypt"].is_string());
    }
    assert!(!backup.join("fingerprints").exists());

    home.data = home.path("new");
    home.ok(&["recover", "--from", backup.to_str().unwrap()]);
    assert_eq!(home.prompts(), ["The pin is x*********x"]);
    home.assert_nowhere("hunter2zq");
}

#[test]
fn secrets_looks_beside_the_conversation() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Check the settings", "Fine.");
    session.write("attachment", json!(null), json!({ "attachment": { "content": format!("API_KEY={PASSWORD}") } }));
    home.write(".claude/paste-cache/ab.txt", "DB_PASSWORD=Zk4mQ8vX2nLp7Rw9");

    let found = home.json(&["secrets"]);
    assert_eq!(found[0]["turns"].as_array().unwrap().len(), 1);
    assert_eq!(found[1]["turns"].as_array().unwrap().len(), 0);

    home.ok(&["forget", "-y", "--secret", found[1]["id"].as_str().unwrap()]);
    home.assert_nowhere("Zk4mQ8vX2nLp7Rw9");
}

#[test]
fn forgetting_the_home_folders_sessions_spares_what_others_did_under_it() {
    let home = Home::new();
    let mut at_home = home.session("s1");
    at_home.cwd = home.path("");
    at_home.turn(MERGER, "Priced.");
    let mut session = home.session_in("s2", "shop");
    session.prompt("Unpack the basket");
    session.cwd = home.path("Downloads");
    session.tool("Bash", json!({ "command": "unzip basket" }), "narwhal.txt");

    let forgotten = home.command("recall", &["forget", "-y", "-p", "."]).current_dir(home.path("")).output().unwrap();

    assert!(forgotten.status.success());
    assert_eq!(home.prompts(), ["Unpack the basket"]);
    assert!(home.ok(&["export", "s2"]).contains("narwhal.txt"));
}

#[test]
fn forgetting_one_clone_spares_the_other() {
    let mut home = two_projects();
    for clone in ["client", "shop"] {
        home.write(&format!("{clone}/.git/config"), "[remote \"origin\"]\n\turl = https://git.test/shop.git\n");
    }
    let store = home.path("store").display().to_string();
    join_sync(&mut home, &store);
    let client = home.path("client").display().to_string();
    assert_eq!(home.json(&["prompts", "-p", &client]).as_array().unwrap().len(), 2);

    home.ok(&["forget", "-y", "-p", &client]);
    assert_eq!(home.prompts(), ["Tidy the basket before the sale"]);
}

#[test]
fn a_summary_hands_out_nothing_deleted_from_the_session_that_it_continues() {
    let home = Home::new();
    home.session_in("s1", "shop").turn(MERGER, "Priced.");
    let mut next = home.session_in("s2", "shop");
    next.write("user", json!(format!("So far: {MERGER}")), json!({ "isCompactSummary": true }));
    next.turn("Tidy the basket", "Tidied.");
    assert!(home.ok(&["export", "s2"]).contains("walrus"));

    home.ok(&["delete", "-y", &home.id_of(MERGER)]);
    assert!(!home.ok(&["export", "s2"]).contains("walrus"));
}

#[test]
fn a_summary_does_not_carry_one_project_into_another() {
    let home = Home::new();
    let mut session = home.session_in("s1", "client");
    session.turn(MERGER, "Priced.");
    session.cwd = home.session_in("s2", "shop").cwd;
    session.turn("Tidy the basket", "Tidied.");
    session.write("user", json!(format!("So far: {MERGER}")), json!({ "isCompactSummary": true }));

    let export = home.ok(&["export", "-p", "shop"]);
    assert!(export.contains("basket"), "{export}");
    assert!(!export.contains("walrus"), "{export}");
}

#[test]
fn cleaning_the_sources_of_a_text_spares_what_was_erased_to_free_space() {
    let home = Home::new();
    let mut old = crate::session::Session::new(&home.path(""), "old", 400);
    old.turn("Feed the walrus", "Fed.");
    home.session("new").turn(PASSWORD, "Noted.");
    let has_walrus = || fs::read_to_string(&old.file).unwrap().contains("walrus");

    assert!(home.ok(&["forget", "-y", "--until", "100d"]).contains("forget --sources --here"));
    home.ok(&["forget", "-y", "--text", PASSWORD, "--sources"]);
    home.ok(&["forget", "-y", "--sources"]);
    assert!(has_walrus());

    home.ok(&["forget", "-y", "--sources", "--here"]);
    assert!(!has_walrus());
}

#[test]
fn a_turn_that_sync_held_back_arrives_once_its_exclusion_is_lifted() {
    let mut laptop = Home::new();
    let mut desktop = Home::new();
    let mut session = laptop.session_in("s1", "shop");
    session.turn("Tidy the basket", "Tidied.");
    session.cwd = laptop.session_in("s2", "client").cwd;
    session.turn(MERGER, "Priced.");
    laptop.ok(&["import"]);
    fs::remove_file(&session.file).unwrap();
    let client = laptop.path("client").display().to_string();
    let store = laptop.path("store").display().to_string();

    laptop.ok(&["exclude", &client]);
    join_sync(&mut laptop, &store);
    join_sync(&mut desktop, &store);
    desktop.assert_nowhere("walrus");

    laptop.ok(&["exclude", "--remove", &client]);
    for member in [&laptop, &desktop] {
        member.ok(&["sync"]);
        assert_eq!(member.prompts(), ["Tidy the basket", MERGER]);
    }
}

#[test]
fn a_forgotten_projects_session_keeps_no_folder_that_it_passed_through() {
    let home = Home::new();
    let mut session = home.session_in("s1", "client");
    session.turn(MERGER, "Priced.");
    session.cwd = home.path("client-narwhal");
    session.write("system", json!(""), json!({}));

    home.ok(&["forget", "-y", "-p", "client"]);

    home.assert_nowhere("narwhal");
}
