//! 0.1.0 took a teammate's message for a prompt, and a `/goal` for none. What a person did to those turns still holds.

use serde_json::json;

use crate::{home::Home, promises::copy};

/// The ids that 0.1.0 showed.
const FIRST_PROMPT: &str = "5f91c1cf8cc6f0d7";
const MARKED_MESSAGE: &str = "3228702ffd8205c2";
const TRASHED_MESSAGE: &str = "a6ec64424fa2a7de";
const AFTER_TRASHED_MESSAGE: &str = "2a1423c71e4aabce";
const AFTER_FORGOTTEN_PROMPT: &str = "7be314a4fe9e5514";

/// As 0.1.0 left it, with the agent's own file still there. It is never written anew.
fn released() -> Home {
    let home = Home::new();
    copy("0.1.0-teammates/data", &home.data);
    copy("0.1.0-teammates/claude", &home.path(".claude"));
    home.ok(&["import"]);
    home
}

#[test]
fn a_messages_id_leads_to_its_turn_with_its_marks_and_edits() {
    let home = released();

    let turn = home.json(&["show", MARKED_MESSAGE]);

    assert_eq!(turn["id"], FIRST_PROMPT);
    assert_eq!(
        [&turn["bookmarked"], &turn["tags"], &turn["note"]],
        [&json!(true), &json!(["cart"]), &json!("Ana was quick.")]
    );
    assert!(turn.to_string().contains("Noted the edit."));
    assert!(!turn.to_string().contains("walrus"));
    assert_eq!(home.json(&["search", "walrus"]), json!([]));
}

#[test]
fn what_was_deleted_stays_hidden_and_can_be_brought_back() {
    let home = released();
    assert_eq!(home.prompts(), ["Split the work"]);
    assert!(home.ok(&["show", AFTER_TRASHED_MESSAGE]).contains("All done."));
    for word in ["narwhal", "otter", "manatee"] {
        assert_eq!(home.json(&["search", word]), json!([]), "{word}");
    }

    home.ok(&["undelete", TRASHED_MESSAGE]);

    assert_eq!(home.json(&["search", "narwhal"])[0]["id"], FIRST_PROMPT);
}

#[test]
fn what_was_forgotten_does_not_come_back_and_takes_nothing_more() {
    let home = released();

    for word in ["beluga", "orca", "dugong", "forgotten goal"] {
        home.assert_nowhere(word);
    }
    assert!(home.ok(&["show", AFTER_FORGOTTEN_PROMPT]).contains("Noted the seal."));
}
