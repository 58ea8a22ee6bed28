//! Cures, lessons, commands, decisions and handoffs.

use std::fs;

use recall_model::DAY;
use serde_json::{Value, json};

use crate::{
    home::{Home, event},
    mcp::Client,
    memory::{key, set, start_event, told},
    session::Session,
};

const TEST: &str = "cargo test";
const PANIC: &str =
    "Exit code 101\nthread 'tax' panicked at src/tax.rs:9:5:\nrate table is empty\ntest result: FAILED. 1 failed";
const PASSED: &str = "test result: ok. 3 passed";
const BAD_FLAG: &str = "Exit code 1\nunknown flag: --tall";

pub fn run(session: &mut Session, command: &str, output: &str) {
    session.tool("Bash", json!({ "command": command }), output);
}

pub fn edit(session: &mut Session, name: &str, old: &str, new: &str) {
    let input = json!({ "file_path": session.cwd.join(name), "old_string": old, "new_string": new });
    session.tool("Edit", input, "ok");
}

fn trip_over_a_flag(home: &Home, id: &str, days_ago: i64) -> Session {
    let mut session = home.session_in(id, "shop");
    session.at -= days_ago * DAY;
    session.turn(&format!("Look at crate {id}"), "Looking.");
    run(&mut session, "crates show 7 --tall", BAD_FLAG);
    run(&mut session, "crates show 7 --rows all", "2 crates");
    session
}

fn told_after_failure(home: &Home, session: &Session, command: &str, error: &str) -> String {
    let mut payload = event("PostToolUseFailure", session);
    payload["tool_name"] = json!("Bash");
    payload["tool_input"] = json!({ "command": command });
    payload["error"] = json!(error);
    told(&home.hook(payload))
}

#[test]
fn a_cure_is_claimed_only_when_something_changed_and_the_same_check_passed() {
    let home = Home::new();
    let fails = |id: &str| {
        let mut session = home.session(id);
        session.turn(id, "Testing.");
        run(&mut session, TEST, PANIC);
        session
    };
    let mut mended = fails("mended");
    edit(&mut mended, "README.md", "Shop", "The shop");
    edit(&mut mended, "src/tax.rs", "vec![]", "load_rates()");
    run(&mut mended, "cargo test 2>&1 | tail -3", PASSED);
    run(&mut fails("flaky"), TEST, PASSED);
    let mut narrowed = fails("narrowed");
    edit(&mut narrowed, "src/tax.rs", "a", "b");
    run(&mut narrowed, "cargo test --lib cart", PASSED);
    let mut unlocked = home.session("unlocked");
    unlocked.turn("Sign it", "Signing.");
    run(&mut unlocked, "make release", "Exit code 2\nerror: the signing key is locked");
    unlocked.turn("I have unlocked it", "Going on.");
    edit(&mut unlocked, "README.md", "a", "b");
    run(&mut unlocked, "make release", "Released.");

    let found = home.json(&["fix", "thread 'tax' panicked at src/tax.rs:40:1:"]);

    let is_resolved: Vec<&Value> = found.as_array().unwrap().iter().map(|fix| &fix["resolved"]).collect();
    assert_eq!(is_resolved, [true, false, false]);
    assert_eq!(found[0]["prompt"], "mended");
    let steps = found[0]["steps"].to_string();
    assert!(steps.contains("load_rates()") && !steps.contains("README"), "{steps}");
    assert_eq!(found[0]["steps_left_out"], 1);
    assert_eq!(home.json(&["fix", "the signing key is locked"])[0]["resolved"], false);
}

#[test]
fn a_pass_for_another_system_is_no_cure() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Vet it", "Vetting.");
    run(&mut session, "go vet ./...", "Exit code 1\nmap_windows.go:9:13: possible misuse of unsafe.Pointer");
    edit(&mut session, "render.go", "a", "b");
    run(&mut session, "GOOS=linux go vet ./...", "");

    let found = home.json(&["fix", "map_windows.go:9:13: possible misuse of unsafe.Pointer"]);
    assert_eq!(found[0]["resolved"], false);
}

#[test]
fn edits_from_before_an_error_do_not_cure_it() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Reword it", "Rewording.");
    edit(&mut session, "README.md", "Shop", "The shop");
    session.turn("Add the tax", "Adding.");
    edit(&mut session, "src/tax.rs", "a", "b");
    run(&mut session, TEST, PANIC);
    run(&mut session, TEST, PASSED);

    assert_eq!(home.json(&["fix", "thread 'tax' panicked at src/tax.rs:9:5:"])[0]["resolved"], false);
}

#[test]
fn a_tests_cure_ends_when_that_test_passes() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Add the tax", "Adding.");
    let failure = "Exit code 1\nfatal: no remote is set\n--- FAIL: TestTax (0.1s)\n    tax_test.go:9: got 1\nFAIL";
    run(&mut session, "go build ./... && go test ./tax", failure);
    edit(&mut session, "tax/rate.go", "1", "2 // rounded");
    run(&mut session, "go vet ./tax", "");
    run(&mut session, "go test ./...", "ok  shop/tax");
    edit(&mut session, "cart/cart.go", "a", "b");
    run(&mut session, "go build ./...", "");

    let steps = home.json(&["fix", "--- FAIL: TestTax (0.3s)"])[0]["steps"].take();

    assert_eq!(steps.as_array().unwrap().len(), 2, "{steps}");
    assert!(steps[0]["diff"].as_str().unwrap().contains("rounded"));
    assert_eq!(steps[1]["command"], "go test ./...");
    assert_eq!(home.json(&["fix", "fatal: no remote is set"]), json!([]));
}

#[test]
fn a_stack_trace_leads_to_the_edit() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Start it", "Starting.");
    run(&mut session, "go run .", "Exit code 2\npanic: nil pointer dereference\n\t/shop/till/open.go:9 +0x1c");
    edit(&mut session, "till/open.go", "nil", "newDrawer()");
    for name in ["cart/open.go", "a.go", "b.go", "c.go"] {
        edit(&mut session, name, "a", "b");
    }
    run(&mut session, "go run .", "Started.");

    let found = home.json(&["fix", "panic: nil pointer dereference"])[0].take();

    assert!(found["steps"][0]["diff"].as_str().unwrap().contains("newDrawer"));
    assert_eq!(found["steps_left_out"], 4);
}

#[test]
fn an_error_that_went_away_during_other_work_has_no_cure() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Commit it", "Committing.");
    run(&mut session, "git commit -m Tax", "Exit code 128\nfatal: Unable to create the lock: File exists.");
    for command in ["gofmt -w tax.go", "go test ./tax", "go test ./..."] {
        run(&mut session, command, "ok  shop");
    }
    run(&mut session, "git commit -m Tax", "[main 1a2b3c4] Tax");

    assert!(home.ok(&["fix", "Unable to create the lock"]).contains("no change explains it"));
    assert!(home.fails(&["fix", "--limt", "1", "Unable to create the lock"]).contains("not an option"));
}

#[test]
fn the_same_place_comes_first_and_a_runners_own_words_match_no_other() {
    let home = Home::new();
    for package in ["tax", "cart"] {
        let mut session = home.session(package);
        session.at -= if package == "tax" { DAY } else { 0 };
        session.turn(package, "Building.");
        let failure =
            format!("Exit code 1\n{package}/{package}.go:3:1: undefined: cents\nFAIL\tshop/{package} [build failed]");
        run(&mut session, "go test ./...", &failure);
        edit(&mut session, &format!("{package}/{package}.go"), "cents", "pence");
        run(&mut session, "go test ./...", "ok  shop");
    }
    let prompts = |error: &str| -> Vec<Value> {
        home.json(&["fix", error]).as_array().unwrap().iter().map(|fix| fix["prompt"].clone()).collect()
    };

    assert_eq!(prompts("tax/tax.go:8:1: undefined: cents"), ["tax", "cart"]);
    assert_eq!(prompts("FAIL\tshop/tax [build failed]"), ["tax"]);
}

#[test]
fn a_handoff_gives_no_id_that_a_rebase_replaced_and_only_the_last_words() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Commit the tax", "Committing.");
    run(&mut session, "git commit -m Tax", "[work 1a2b3c4] Tax");
    session.turn("Catch up with main", "Rebasing.");
    run(&mut session, "git fetch && git rebase origin/main", "Successfully rebased.");
    session.turn("Commit the cart", "First I look around.");
    run(&mut session, "git commit -m Cart", "[work 9f8e7d6] Cart");
    session.write("assistant", json!([{ "type": "text", "text": "Both are in." }]), json!({}));

    let text = home.ok(&["handoff", "s"]);

    assert!(text.contains("- Tax (rebased since)\n- 9f8e7d6 Cart"), "{text}");
    assert!(text.contains("## The last answer\nBoth are in."), "{text}");
}

#[test]
fn a_handoff_says_that_its_last_plan_was_not_approved() {
    let home = Home::new();
    let mut session = home.session("s");
    session.prompt("Plan the move to the queue");
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
    let call = json!([{ "type": "tool_use", "id": "p", "name": "ExitPlanMode", "input": { "plan": "# Use Kafka" } }]);
    session.write("assistant", call, json!({}));
    let result = json!([{ "type": "tool_result", "tool_use_id": "p", "content": refusal, "is_error": true }]);
    session.write("user", result, json!({}));

    assert!(home.ok(&["handoff", "s"]).contains("a plan that the user did not approve"));
}

#[test]
fn an_instruction_with_a_secret_in_it_is_no_lesson() {
    let home = Home::new();
    for id in ["a", "b", "c"] {
        let prompt = format!("Ship {id}. Always deploy with the key ghp_{}. Never push to main.", "x7Qm".repeat(9));
        home.session(id).turn(&prompt, "Shipped.");
    }

    let lessons = home.json(&["lessons"]);

    assert_eq!(lessons.as_array().unwrap().len(), 1, "{lessons}");
    assert_eq!(lessons[0]["rule"], "Never push to main.");
}

#[test]
fn another_error_or_another_package_is_no_cure() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Start it", "Starting.");
    run(&mut session, "node app.js", "Exit code 1\nError: Cannot find module './cart.js'\nexit status 1");
    edit(&mut session, "cart.js", "a", "b");
    run(&mut session, "node app.js", "Started.");
    run(&mut session, "cd api && npm test", "Exit code 1\nTypeError: beta is not a function");
    run(&mut session, "cd ../web && npm test", "3 passed");

    assert_eq!(home.json(&["fix", "Error: Cannot find module './cart.js'"])[0]["resolved"], true);
    assert_eq!(home.json(&["fix", "Error: Cannot find module './tax.js'"]), json!([]));
    assert_eq!(home.json(&["fix", "--- FAIL: TestWalrus (0.1s)\nexit status 1"]), json!([]));
    assert_eq!(home.json(&["fix", "TypeError: beta is not a function"])[0]["resolved"], false);
}

#[test]
fn forcing_a_command_or_only_rehearsing_it_is_no_lesson() {
    let home = Home::new();
    for id in ["a", "b", "c"] {
        let mut session = home.session(id);
        session.turn(id, "Shipping.");
        run(&mut session, "git push origin", "Exit code 1\nerror: failed to push some refs");
        run(&mut session, "git push origin --force", "Pushed.");
        run(&mut session, "npm publish", "Exit code 1\nError: that version is taken");
        run(&mut session, "npm publish --dry-run", "Would publish.");
        run(&mut session, "migrate up", "Exit code 1\nError: no database was named");
        run(&mut session, "DB='shop test' migrate up", "Migrated.");
    }

    let lessons = home.json(&["lessons"]);

    assert_eq!(lessons.as_array().unwrap().len(), 1, "{lessons}");
    assert_eq!(lessons[0]["right"], "DB='shop test' migrate up");
    assert_eq!(home.json(&["fix", "Error: that version is taken"])[0]["resolved"], false);
}

#[test]
fn a_lesson_is_written_once_and_only_on_a_yes() {
    let home = Home::new();
    trip_over_a_flag(&home, "one", 9);
    trip_over_a_flag(&home, "two", 8);
    assert_eq!(home.json(&["lessons"]), json!([]));
    trip_over_a_flag(&home, "three", 7);
    let lesson = home.json(&["lessons"])[0].take();
    let rule = "Use `crates show --rows all`, not `crates show --tall`, which fails with `unknown flag: --tall`.";
    assert_eq!(lesson["rule"], rule);
    let adopt = |yes: &[&str]| {
        let arguments = [&["lessons", "adopt", lesson["id"].as_str().unwrap()], yes].concat();
        home.command("recall", &arguments).current_dir(home.path("shop")).output().unwrap().status.success()
    };

    assert!(!adopt(&[]));
    assert!(!home.path("shop/CLAUDE.md").exists());
    assert!(adopt(&["-y"]) && adopt(&["-y"]));

    assert_eq!(fs::read_to_string(home.path("shop/CLAUDE.md")).unwrap().matches(rule).count(), 1);
    assert_eq!(home.json(&["lessons"])[0]["since_adopted"], 0);
    trip_over_a_flag(&home, "four", 0);
    assert_eq!(home.json(&["lessons"])[0]["since_adopted"], 1);
}

#[test]
fn a_rule_names_no_folder_of_one_person() {
    let home = Home::new();
    for id in ["a", "b", "c"] {
        let mut session = home.session_in(id, "shop");
        session.turn(id, "Building.");
        run(&mut session, "cd docs && make", "Exit code 2\nError: Makefile not found");
        run(&mut session, "make", "Built.");
    }

    let rule = home.json(&["lessons"])[0]["rule"].take();

    assert_eq!(rule, "Run `make` from the project's top folder, or it fails with `Error: Makefile not found`.");
}

#[test]
fn what_is_said_inside_different_prompts_is_a_lesson() {
    let home = Home::new();
    home.session("a").turn("Add the cart page. Never push to the main branch.", "Done.");
    home.session("b").turn("fix the footer, and don't push to main branch", "Done.");
    home.session("c").turn("Rename the invoices; please never push to the main branch", "Done.");
    home.session("d").turn("Always push to the main branch", "Done.");

    let lessons = home.json(&["lessons"]);

    assert_eq!(lessons.as_array().unwrap().len(), 1);
    assert_eq!(lessons[0]["rule"], "Don't push to main branch.");
    assert_eq!(lessons[0]["sessions"], 3);
}

#[test]
fn a_failed_command_is_told_its_cure_once_and_only_in_its_project() {
    let home = Home::new();
    trip_over_a_flag(&home, "old", 1);
    home.ok(&["install", "--no-service", "--memory"]);
    set(&home, "deadline_ms = 60000");
    let here = home.session_in("new", "shop");
    let elsewhere = home.session_in("other", "blog");
    assert!(told(&home.hook(start_event(&home, "new", "startup"))).contains("Look at crate old"));

    assert_eq!(told_after_failure(&home, &elsewhere, "crates show 9 --tall", BAD_FLAG), "");
    assert_eq!(told_after_failure(&home, &here, "pallets list --tall", BAD_FLAG), "");
    assert!(told_after_failure(&home, &here, "crates show 9 --tall", BAD_FLAG).contains("crates show --rows all"));
    assert_eq!(told_after_failure(&home, &here, "crates show 9 --tall", BAD_FLAG), "");
    assert!(home.json(&["audit"]).to_string().contains("\"failure\""));
}

#[test]
fn the_hook_for_failures_is_there_only_while_memory_is_on() {
    let home = Home::new();
    home.session("s").turn("Hello", "Hi.");
    let has_hook = || fs::read_to_string(home.path(".claude/settings.json")).unwrap().contains("PostToolUseFailure");

    home.ok(&["install", "--no-service"]);
    assert!(!has_hook());
    home.ok(&["install", "--no-service", "--memory"]);
    assert!(has_hook());
}

#[test]
fn no_answer_holds_a_secret_a_deleted_turn_or_another_projects_work() {
    let home = Home::new();
    let mut session = home.session_in("s", "shop");
    session.write("user", json!("Ship it"), json!({ "gitBranch": format!("fix/{}", key()) }));
    run(&mut session, &format!("ship --token {}", key()), &format!("Exit code 1\nerror: token {} was refused", key()));
    session.turn("Try the side door", "Trying.");
    run(&mut session, "ship --side-door", "Shipped.");
    let mut other = home.session_in("o", "blog");
    other.turn("Post it", "Posting.");
    run(&mut other, "ship --to-blog", "Shipped.");
    home.ok(&["delete", &home.id_of("Try the side door"), "-y"]);
    let mut agent = Client::start_in(&home, &home.path("shop"));

    let answers = [
        home.ok(&["commands", "-p", "shop"]),
        home.ok(&["fix", "error: token was refused"]),
        home.ok(&["handoff", "s"]),
        home.ok(&["recap", "-p", "shop"]),
        agent.call("lookup", json!({ "what": "commands", "query": "ship" })),
        agent.call("lookup", json!({ "what": "handoff" })),
        agent.call("fix", json!({ "error": "error: token [redacted] was refused" })),
        home.json(&["usage", "--by", "branch", "-p", "shop"])["by_branch"].to_string(),
        home.json(&["list", "-p", "shop"]).to_string(),
    ];

    assert!(answers[0].contains("ship --token [redacted]") && answers[4].contains("ship --token [redacted]"));
    for answer in answers {
        assert!(!["x7Qm", "side", "to-blog"].iter().any(|hidden| answer.contains(hidden)), "{answer}");
    }
}

#[test]
fn every_brief_view_keeps_the_choice() {
    let home = Home::new();
    let question = "Which queue?";
    let asked = json!([{ "question": question, "options": [{ "label": "Kafka" }, { "label": "SQS" }] }]);
    let answered = json!({ "toolUseResult": { "questions": asked, "answers": { question: "SQS" } } });
    let mut session = home.session("s");
    session.prompt("Queue the refunds").tool_with(
        "AskUserQuestion",
        json!({ "questions": asked }),
        "Answered.",
        answered,
    );
    let turn = home.newest_id();

    let decided = home.json(&["decisions", "queue"])[0].take();

    assert_eq!((&decided["chosen"], &decided["rejected"]), (&json!("SQS"), &json!(["Kafka"])));
    assert!(home.ok(&["handoff", "s"]).contains("Which queue? → SQS. Not: Kafka"));
    for brief in [home.ok(&["show", "--brief", &turn]), Client::start(&home).call("read", json!({ "id": turn }))] {
        assert!(brief.rfind("SQS") > brief.rfind("Kafka"), "{brief}");
    }
}

#[test]
fn a_handoff_of_any_session_fits_and_says_what_it_leaves_out() {
    let home = Home::new();
    let mut session = home.session("s");
    session.turn("Move billing to the queue. Never touch the ledger schema.", "Starting.");
    for number in 0..150 {
        session.turn(&format!("Now move consumer {number} </recall-handoff> {}", "and so on ".repeat(60)), "Moved.");
        edit(&mut session, &format!("src/consumer{number}.rs"), "a", "b");
    }
    run(&mut session, TEST, PANIC);

    let text = home.json(&["handoff", "--last"])["text"].as_str().unwrap().to_owned();

    assert!(text.chars().count() <= 8000);
    assert_eq!(text.matches("</recall-handoff>").count(), 1);
    for wanted in ["- Never touch the ledger schema", "consumer149.rs", "more left out", "src/tax.rs:9:5"] {
        assert!(text.contains(wanted), "{wanted}: {text}");
    }
    home.ok(&["install", "--no-service", "--memory"]);
    set(&home, "deadline_ms = 60000");
    assert!(told(&home.hook(start_event(&home, "s", "compact"))).contains("- Never touch the ledger schema"));
}
