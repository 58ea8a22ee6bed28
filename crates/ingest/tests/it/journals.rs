//! What a journal keeps when its agent rewrites, undoes or deletes, and when its store cannot be read.

use std::fs;

use recall_config::{Config, dates};
use recall_ingest::{Sweep, forget::Erasure};
use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};

use crate::{
    Home,
    samples::{execute, sample},
};

const OPENCODE: &str = ".local/share/opencode/opencode.db";
const TASK: &str = ".cline/data/tasks/1/ui_messages.json";
const START: i64 = 1_777_629_600_000;

async fn opencode(home: &Home) -> SqliteConnection {
    home.database(OPENCODE, &format!("PRAGMA journal_mode = WAL; {}", sample("opencode.sql"))).await
}

/// Adds a message with one text, or replaces it.
async fn say(database: &mut SqliteConnection, id: &str, at: i64, info: Value, text: &str) {
    let part = json!({ "type": "text", "text": text });
    let statements = format!(
        "REPLACE INTO message VALUES ('{id}', 'ses_1', {at}, {at}, '{info}');
         REPLACE INTO part VALUES ('prt_{id}', '{id}', 'ses_1', {at}, {at}, '{part}');"
    );
    execute(database, &statements).await;
}

async fn ask(database: &mut SqliteConnection, id: &str, at: i64, text: &str) {
    say(database, id, at, json!({ "role": "user", "time": { "created": at } }), text).await;
}

/// Each prompt, with a `-` before it if it was undone.
async fn standing(home: &Home) -> Vec<String> {
    let turns = home.turns().await;
    turns.iter().map(|turn| format!("{}{}", if turn.rewound { "-" } else { "" }, turn.prompt)).collect()
}

fn task(texts: &[String]) -> String {
    let message = |(number, text): (usize, &String)| json!({ "ts": START + number as i64, "say": if number % 2 == 0 { "user_feedback" } else { "text" }, "text": text });
    format!("{:#}", texts.iter().enumerate().map(message).collect::<Value>())
}

#[tokio::test]
async fn what_the_agent_undoes_and_deletes_stays_and_is_marked() {
    let home = Home::new().await;
    let mut database = opencode(&home).await;
    ask(&mut database, "msg_3", START + 10, "Rename it").await;
    execute(&mut database, r#"UPDATE session SET revert = '{"messageID": "msg_3"}'"#).await;
    assert_eq!(standing(&home).await, ["Fix the total", "-Rename it"]);

    execute(&mut database, "UPDATE session SET revert = NULL").await;
    assert_eq!(standing(&home).await, ["Fix the total", "Rename it"]);

    execute(&mut database, "DELETE FROM message WHERE id = 'msg_3'").await;
    ask(&mut database, "msg_4", START + 20, "Keep it").await;
    let expected = ["Fix the total", "-Rename it", "Keep it"];
    assert_eq!(standing(&home).await, expected);

    // To delete a whole session undoes nothing.
    execute(&mut database, "DELETE FROM message").await;
    assert_eq!(standing(&home).await, expected);
    home.rebuild().await;
    assert_eq!(standing(&home).await, expected);
}

#[tokio::test]
async fn a_streaming_answer_waits_and_a_late_revision_reaches_its_turn() {
    let home = Home::new().await;
    let mut database = opencode(&home).await;
    let now = dates::now();
    ask(&mut database, "msg_3", now, "Explain it").await;
    let mut answer = json!({ "role": "assistant", "parentID": "msg_3", "time": { "created": now } });
    say(&mut database, "msg_4", now + 1, answer.clone(), "It is a half-writ").await;
    assert_eq!(home.prompts().await, ["Fix the total", "Explain it"]);
    assert!(!home.archived().contains("half-writ"));

    answer["time"]["completed"] = json!(now);
    say(&mut database, "msg_4", now + 1, answer.clone(), "It is a draft.").await;
    ask(&mut database, "msg_5", now + 2, "Thanks").await;
    home.sweep().await;
    say(&mut database, "msg_4", now + 1, answer, "It is the last word.").await;

    let turns = home.turns().await;
    assert_eq!(home.text(&turns[1]).await, "It is the last word.");
    assert_eq!(home.text(&turns[2]).await, "");
    assert_eq!(home.find("word").await, ["Explain it"]);
    assert!(home.archived().contains("It is a draft."));
}

#[tokio::test]
async fn a_forks_copies_count_once() {
    let home = Home::new().await;
    let mut database = opencode(&home).await;
    let fork = format!(
        "INSERT INTO session SELECT 'ses_2', project_id, NULL, slug, directory, title, version, NULL, {at}, {at} FROM session;
         INSERT INTO message SELECT id || 'f', 'ses_2', time_created, time_updated, data FROM message;
         INSERT INTO part SELECT id || 'f', message_id || 'f', 'ses_2', time_created, time_updated, data FROM part;",
        at = START + 99
    );
    execute(&mut database, &fork).await;
    let [turn] = home.turns().await.try_into().unwrap();
    assert_eq!(turn.session_id, "ses_1");
    assert!(home.archived().contains(r#""forked_from":"ses_1""#));
}

#[tokio::test]
async fn a_file_that_is_rewritten_as_it_grows_has_each_record_kept_once() {
    let home = Home::new().await;
    let mut texts = Vec::new();
    for number in 0..12 {
        texts.push(format!("Message number {number}."));
        home.write(TASK, task(&texts));
        home.sweep().await;
    }
    let archived = home.archived();
    assert!(texts.iter().all(|text| archived.matches(text).count() == 1), "{archived}");
    assert_eq!(home.store.archive.file_keys().unwrap().len(), 1);
}

#[tokio::test]
async fn a_store_that_cannot_be_read_costs_only_itself_and_is_tried_again() {
    let home = Home::new().await;
    home.write(TASK, task(&["Open the till".to_owned()]));
    let mut locked = home.database(OPENCODE, &format!("{} BEGIN EXCLUSIVE;", sample("opencode.sql"))).await;
    home.write(".local/share/kilo/kilo.db", "This is no database, though it is long enough to be taken for one.");
    home.database(".local/share/zed/threads/threads.db", "CREATE TABLE chats (id)").await.close().await.unwrap();

    let mut problems = home.sweep().await.problems;
    problems.sort_by_key(|problem| problem.path.clone());
    let causes = ["not a database", "locked", "tables are not those that this Recall knows"];
    assert_eq!(problems.len(), causes.len());
    for (problem, cause) in problems.iter().zip(causes) {
        assert!(problem.unread && problem.message.contains(cause), "{problem:?}");
    }
    assert_eq!(home.prompts().await, ["Open the till"]);

    execute(&mut locked, "COMMIT").await;
    assert_eq!(home.sweep().await.problems.len(), 2);
    assert_eq!(home.turns().await.len(), 2);
}

#[tokio::test]
async fn a_forgotten_text_stays_out_of_later_revisions_and_adds_none() {
    let home = Home::new().await;
    let mut texts = vec!["Log in with hunter2-hunter2".to_owned(), "Used hunter2-hunter2.".to_owned()];
    home.write(TASK, task(&texts));
    let [before] = home.turns().await.try_into().unwrap();
    let size = home.archived().len();

    let erasure = Erasure::of_text(&home.store, "hunter2-hunter2").await.unwrap();
    erasure.carry_out(&home.store, &Config::default()).await.unwrap();
    assert_eq!(home.archived().len(), size);

    texts[1].push_str(" It worked.");
    home.write(TASK, task(&texts));
    let [after] = home.turns().await.try_into().unwrap();
    assert_eq!(after.id, before.id);
    assert!(home.text(&after).await.ends_with("It worked."));
    assert!(!home.archived().contains("hunter2"));
}

#[tokio::test]
async fn a_session_whose_folder_is_unknown_waits_while_anything_is_excluded() {
    let home = Home::new().await;
    home.write(TASK, task(&["Price the walrus".to_owned()]));
    home.write("recall/config.toml", "exclude = ['/client']");
    assert!(home.sweep().await.problems[0].message.contains("its folder is not known"));
    assert_eq!(home.archived(), "");

    home.write("recall/config.toml", "");
    assert_eq!(home.prompts().await, ["Price the walrus"]);
}

#[tokio::test]
async fn a_damaged_or_lost_journal_is_written_again_from_its_store() {
    let home = Home::new().await;
    opencode(&home).await.close().await.unwrap();
    home.sweep().await;
    let whole = home.archived();
    let path = home.store.archive.path(&home.store.archive.file_keys().unwrap()[0]);

    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xff;
    fs::write(&path, bytes).unwrap();
    home.rebuild().await;
    assert_eq!(home.archived(), whole);

    fs::remove_file(&path).unwrap();
    Sweep { thorough: true, ..Sweep::default() }.run(&home.store, &Config::default()).await.unwrap();
    assert_eq!(home.archived(), whole);
    assert_eq!(home.prompts().await, ["Fix the total"]);
}
