//! What a query finds in a small history.

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use recall_config::Config;
use recall_history::Search;
use recall_store::Page;
use serde_json::json;

use crate::{Home, block_on, seeded};

const FIRST: &str = "A deployment stalled";
const SECOND: &str = "결제 모듈을 고쳐줘";
const NOTHING: [&str; 0] = [];

async fn history() -> Home {
    let home = Home::new().await;

    let mut session = home.session("s", 40);
    session.turn(FIRST, "The café menu is cached.");
    session.tool("Bash", json!({ "command": "readConfigFile --dry-run" }), "E4012: a \"wombat\" -> 창고");
    session.turn(SECOND, "Cached results expire.");
    session.tool("Write", json!({ "file_path": "/shop/src/pay.rs", "content": "x" }), "ok");

    home.session("t", 0).turn("Menu photos", "Resized.");
    home
}

#[tokio::test]
async fn words_match_in_any_form_and_part_of_a_turn() {
    let home = history().await;

    for query in
        ["DEPLOYMENTS cafe", "depl*", "config dry-run", "\"cafe menu\"", "stall in:prompt", "\"menu\" NOT photos", "->"]
    {
        assert_eq!(home.find(query).await, [FIRST], "{query}");
    }

    for query in ["모듈", "cache file:src/pay", "expire project:shop agent:claude until:30d"] {
        assert_eq!(home.find(query).await, [SECOND], "{query}");
    }

    for query in ["\"menu cafe\"", "stall in:response", "expire agent:pi", "expire since:30d", "de*"] {
        assert_eq!(home.find(query).await, NOTHING, "{query}");
    }
}

#[tokio::test]
async fn with_no_full_match_the_best_partial_ones_are_marked() {
    let home = history().await;

    let hits = home.find("why is the cached menu a zeppelin").await;

    assert_eq!(hits[0], format!("~{FIRST}"));
    for half_typed_or_in_output in ["deploym", "wombat"] {
        assert_eq!(home.find(half_typed_or_in_output).await, [format!("~{FIRST}")]);
    }
}

#[tokio::test]
async fn the_best_match_is_first_however_many_are_newer() {
    let home = Home::new().await;
    home.session("old", 60).turn("Fix the login", "The login is fixed.");
    let passing_mention = format!("A fix is due. {} The login is as it was.", "filler ".repeat(100));
    for number in 0..1100 {
        home.session(&format!("new{number}"), 0).turn("Tidy up", &passing_mention);
    }

    assert_eq!(home.find("fix login").await[0], "Fix the login");
}

#[tokio::test]
async fn past_the_turns_that_are_ranked_together_none_is_lost() {
    let home = Home::new().await;
    home.session("old", 60).turn("cannot open the ledger file", "Opened.");
    let mut session = home.session("new", 1);
    for number in 0..5100 {
        session.prompt(&format!("file {number}: the ledger cannot open"));
    }

    let found = home.find("cannot open the ledger file").await;

    assert_eq!((found[0].as_str(), found.len()), ("cannot open the ledger file", 5101));
}

#[tokio::test]
async fn a_shell_command_before_the_first_prompt_is_a_turn_without_one() {
    let home = Home::new().await;
    let mut session = home.session("s", 0);
    session.prompt("<bash-input>make test</bash-input>").prompt("<bash-stdout>FAILED walrus</bash-stdout>");
    session.turn("Fix that", "Fixed.");

    assert_eq!(home.find("walrus in:output").await, [""]);
}

#[tokio::test]
async fn a_scan_finds_output_however_json_escaped_it() {
    let home = history().await;
    let file = home.session("s", 0).file;
    let escaped = std::fs::read_to_string(&file).unwrap().replace("창고", "\\uCC3D\\uace0");
    std::fs::write(&file, escaped).unwrap();
    let with_output = |text: &str| Search { text: text.to_owned(), output: true, regex: false, ..Search::default() };
    let regex = |text: &str| Search { text: text.to_owned(), output: false, regex: true, ..Search::default() };

    for search in [
        with_output("WOMBAT stalled"),
        with_output("창고"),
        with_output("stalls"),
        regex(r#"E\d+: a "wombat""#),
        regex(r"\w\d{4}:"),
    ] {
        assert_eq!(home.search(search.clone()).await, [FIRST], "{}", search.text);
    }
    assert_eq!(home.find("stalled in:output").await, NOTHING);
    assert_eq!(home.search(regex("(?i)menu")).await, ["Menu photos", FIRST]);
}

#[tokio::test]
async fn past_its_limits_a_query_is_refused() {
    let home = history().await;
    let words = |text: &str| Search { text: text.to_owned(), regex: false, ..Search::default() };
    let regex = |text: &str| Search { text: text.to_owned(), regex: true, ..Search::default() };
    let too_long = "x".repeat(2001);

    for search in [words(&too_long), regex(&too_long), regex("("), regex(r"(\w{100}){100}")] {
        let refused = search.run(&home.history(), &Config::default(), Page::ALL).await;
        assert!(refused.unwrap_err().hint().is_some());
    }
}

#[test]
fn no_query_is_an_error() {
    let piece = prop_oneof![
        "\\PC{0,4}",
        "AND|OR|NOT|NEAR|in:|tag:|since:|menu|결|[()\"*:^+{}\\x00\\u0301-]",
        Just(" ".to_owned())
    ];
    let queries = (prop::collection::vec(piece, 0..14), any::<[bool; 3]>());
    let mut runner = TestRunner::new(seeded(1));

    block_on(async {
        let home = history().await;
        home.sweep().await;

        for _ in 0..400 {
            let (pieces, [boolean, output, is_typing]) = queries.new_tree(&mut runner).unwrap().current();
            let search = Search { text: pieces.concat(), boolean, output, is_typing, ..Search::default() };
            let outcome = search.run(&home.history(), &Config::default(), Page::ALL).await;
            assert!(outcome.is_ok(), "{search:?}: {outcome:?}");
        }
    });
}
