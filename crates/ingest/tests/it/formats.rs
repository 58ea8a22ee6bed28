//! Every agent that is kept in journals tells one turn, and each must be read as the same.

use std::io::Write;

use recall_config::Config;
use recall_history::content;
use recall_ingest::{FoundStore, Sweep};
use recall_model::{Action, Agent, Segment, SegmentKind, Tokens, TurnSummary};

use crate::{Home, samples::sample};

const WHOLE: &str = "$ make test (2) | failed | edit /shop/cart.py | Fixed.";
const WITHOUT_RESULTS: &str = "$ make test | edit /shop/cart.py | Fixed.";

async fn story(home: &Home, turn: &TurnSummary) -> String {
    let content = content(&home.history(), &turn.id).await.unwrap();
    assert!(content.is_fully_read);
    let step = |segment: &Segment| match (&segment.call.action, segment.kind) {
        (Action::Shell { command, exit_status: Some(status) }, _) => Some(format!("$ {command} ({status})")),
        (Action::Shell { command, .. }, _) => Some(format!("$ {command}")),
        (Action::Edit, _) => Some(format!("edit {}", segment.edits[0].path)),
        (_, SegmentKind::ToolResult) => {
            (segment.is_error && segment.body.contains("total is wrong")).then(|| "failed".into())
        }
        _ => Some(segment.body.clone()),
    };
    content.segments.iter().filter_map(step).collect::<Vec<_>>().join(" | ")
}

/// Returns the turn. `files` are paths and what [`Home::lay`] puts there.
async fn check(agent: Agent, files: &[(&str, &str)], expected: &str) -> TurnSummary {
    let home = Home::new().await;
    for (path, content) in files {
        home.lay(path, content).await;
    }
    let report = home.sweep().await;
    assert_eq!((report.problems, report.lines.unknown), (Vec::new(), 0), "{files:?}");

    let [turn] = home.turns().await.try_into().unwrap();
    assert_eq!((turn.agent, turn.prompt.as_str(), turn.cwd.as_str()), (agent, "Fix the total", "/shop"), "{files:?}");
    assert_eq!(story(&home, &turn).await, expected, "{files:?}");
    assert!(!home.archived().contains("made-up-token"), "{files:?}");
    assert_eq!(home.sweep().await.files_parsed, 0, "{files:?}");
    turn
}

async fn check_with_tokens(agent: Agent, files: &[(&str, &str)], expected: &str) {
    let tokens = Tokens { input_tokens: 60, cache_read_tokens: 40, output_tokens: 20, ..Tokens::default() };
    assert_eq!(check(agent, files, expected).await.tokens, tokens, "{files:?}");
}

#[tokio::test]
async fn terminal_agents() {
    check_with_tokens(Agent::OpenCode, &[(".local/share/opencode/opencode-beta.db", "opencode.sql")], WHOLE).await;
    check_with_tokens(Agent::Kilo, &[(".local/share/kilo/kilo.db", "opencode.sql")], WHOLE).await;
    check_with_tokens(Agent::Qwen, &[(".qwen/projects/-shop/chats/archive/s1.jsonl", "qwen.jsonl")], WHOLE).await;
    check_with_tokens(Agent::Copilot, &[(".copilot/session-state/s1/events.jsonl", "copilot.jsonl")], WHOLE).await;

    let kimi = [
        (".kimi-code/sessions/wd/s1/agents/main/wire.jsonl", "kimi.jsonl"),
        (".kimi-code/sessions/wd/s1/state.json", r#"{"cwd": "/shop"}"#),
    ];
    check_with_tokens(Agent::Kimi, &kimi, WHOLE).await;
}

#[tokio::test]
async fn gemini_finds_a_folder_by_its_hash_and_counts_twins_once() {
    let old = (".gemini/tmp/0a1b/chats/session-1.json", "gemini.json");
    let new = (".gemini/tmp/shop/chats/session-1.jsonl", "gemini.jsonl");
    let log = (".gemini/tmp/shop/logs.json", r#"[{"sessionId": "1", "message": "Fix the total"}]"#);
    for files in [&[old][..], &[old, new, log]] {
        check_with_tokens(Agent::Gemini, files, WHOLE).await;
    }
    check(Agent::Qwen, &[(".qwen/tmp/0a1b/chats/session-1.json", "gemini.json")], WHOLE).await;
    check(Agent::Gemini, &[log, (".gemini/tmp/shop/.project_root", "/shop")], "").await;
}

#[tokio::test]
async fn editors_on_every_system() {
    for base in [".config", "Library/Application Support", "AppData/Roaming"] {
        check(Agent::Cursor, &[(&format!("{base}/Cursor/User/globalStorage/state.vscdb"), "cursor.sql")], WHOLE).await;

        let workspace = format!("{base}/VSCodium/User/workspaceStorage/w1");
        let log = (&format!("{workspace}/chatSessions/s1.jsonl")[..], "vscode.jsonl");
        let folder = (&format!("{workspace}/workspace.json")[..], r#"{"folder": "file:///shop"}"#);
        check(Agent::VsCode, &[log, folder], WHOLE).await;

        let task = format!("{base}/Claude/local-agent-mode-sessions/a/o/agent/local_1");
        let transcript = (&format!("{task}/.claude/projects/p/s1.jsonl")[..], "cowork.jsonl");
        let about =
            (&format!("{task}.json")[..], r#"{"userSelectedFolders": ["/shop"], "emailAddress": "made-up-token"}"#);
        check_with_tokens(Agent::Cowork, &[transcript, about], WHOLE).await;
    }
    for folder in [".local/share/zed", "Library/Application Support/Zed", "AppData/Local/Zed"] {
        check_with_tokens(Agent::Zed, &[(&format!("{folder}/threads/threads.db"), "zed.sql")], WHOLE).await;
    }
}

#[tokio::test]
async fn cursors_transcripts() {
    check(Agent::Cursor, &[(".cursor/projects/shop/agent-transcripts/s1/s1.jsonl", "cursor.jsonl")], WITHOUT_RESULTS)
        .await;
    check(Agent::Cursor, &[(".cursor/projects/shop/agent-transcripts/s1.txt", "cursor.txt")], WITHOUT_RESULTS).await;
}

#[tokio::test]
async fn a_cursor_chat_counts_once_whichever_of_its_copies_comes_or_goes() {
    let home = Home::new().await;
    home.lay(".cursor/projects/shop/agent-transcripts/s1.jsonl", "cursor.jsonl").await;
    let [first] = home.turns().await.try_into().unwrap();

    let database = ".config/Cursor/User/globalStorage/state.vscdb";
    home.lay(database, "cursor.sql").await;
    home.sweep().await;
    std::fs::remove_file(home.path().join(database)).unwrap();
    home.rebuild().await;

    let [turn] = home.turns().await.try_into().unwrap();
    assert_eq!(turn.id, first.id);
    assert_eq!(story(&home, &turn).await, WHOLE);
}

#[tokio::test]
async fn cline_and_its_relatives() {
    for (agent, folder) in [
        (Agent::Cline, ".cline/data"),
        (Agent::Cline, ".vscode-server/data/User/globalStorage/saoudrizwan.claude-dev"),
        (Agent::Roo, ".config/Cursor/User/globalStorage/zoocodeorganization.zoo-code"),
        (Agent::Kilo, ".config/Code/User/globalStorage/kilocode.kilo-code"),
    ] {
        let shown = (&format!("{folder}/tasks/1/ui_messages.json")[..], "task-shown.json");
        let told = (&format!("{folder}/tasks/1/api_conversation_history.json")[..], "task-told.json");
        check_with_tokens(agent, &[shown, told], WHOLE).await;
    }

    let session = [
        (".cline/data/sessions/s1/s1.messages.json", "cline-session.json"),
        (".cline/data/sessions/s1/s1.json", r#"{"cwd": "/shop"}"#),
    ];
    check_with_tokens(Agent::Cline, &session, &WHOLE.replace(" (2)", "")).await;
}

#[tokio::test]
async fn history_inside_projects_is_found_through_other_agents_and_through_the_settings() {
    let home = Home::new().await;
    let mut known = home.session("s1", 0);
    known.cwd = home.path().join("shop");
    known.turn("Open the shop", "Opened.");
    home.lay("shop/.aider.chat.history.md", "aider.txt").await;
    home.lay("code/team/till/.crush/crush.db", "crush.sql").await;
    home.write("code/clone/.aider.chat.history.md", sample("aider.txt").replace("total", "stranger"));
    home.write("code/clone/.git/index", "DIRC.aider.chat.history.md");

    let config = Config { project_folders: vec![home.path().join("code")], ..Config::default() };
    Sweep::default().run(&home.store, &config).await.unwrap();
    let turns = home.history().turns(&Default::default(), recall_store::Page::ALL).await.unwrap();
    let of = |agent: Agent| turns.iter().find(|turn| turn.agent == agent).unwrap();

    assert_eq!(turns.len(), 3);
    assert_eq!(story(&home, of(Agent::Crush)).await, WHOLE);
    assert_eq!(of(Agent::Aider).prompt, "Fix the total");
    assert!(story(&home, of(Agent::Aider)).await.ends_with("| edit cart.py"));
    assert!(!home.archived().contains("made-up-token"));
}

#[tokio::test]
async fn a_skipped_agent_is_left_alone() {
    let home = Home::new().await;
    home.lay(".local/share/zed/threads/threads.db", "zed.sql").await;
    Sweep::default().run(&home.store, &Config { skip_agents: vec![Agent::Zed], ..Config::default() }).await.unwrap();
    assert_eq!(home.archived(), "");
}

fn zipped(name: &str, content: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in [("user.json", "made-up-token"), (name, content)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn an_export_keeps_every_branch_once_in_whatever_form_it_comes() {
    for name in ["chatgpt.json", "claudeai.json"] {
        let home = Home::new().await;
        let export = sample(name);
        home.import_file(&home.write("export.zip", zipped("data/conversations-000.json", &export))).await;
        let size = home.archived().len();
        home.import_file(home.write("unpacked/conversations.json", format!("\u{feff}{export}")).parent().unwrap())
            .await;
        assert_eq!(home.archived().len(), size);

        let [edited, standing] = home.turns().await.try_into().unwrap();
        assert_eq!((edited.rewound, standing.rewound), (true, false));
        let told = story(&home, &standing).await;
        assert_eq!(told, "This part was undone later: | Which total? | The undone part ends here. | Fixed.");
        assert!(!home.archived().contains("made-up-token"));
    }
}

#[tokio::test]
async fn an_export_that_is_too_large_or_cut_short_says_so() {
    let home = Home::new().await;
    let mut zip = zipped("conversations.json", &sample("chatgpt.json"));
    // The unpacked size, in the last entry of the ZIP's directory.
    let entry = zip.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    zip[entry + 24..entry + 28].copy_from_slice(&4_100_000_000_u32.to_le_bytes());
    let report = home.import_file(&home.write("large.zip", zip)).await;
    assert!(report.problems[0].message.contains("over the limit of 4"), "{report:?}");
    assert_eq!(home.archived(), "");

    let cut = sample("chatgpt.json").trim_end().replace("\n]", r#", {"id": "s2", "mapp"#);
    let report = home.import_file(&home.write("conversations.json", cut)).await;
    assert!(report.problems[0].unread);
    assert_eq!(home.turns().await.len(), 2);

    let other = home.write("other.json", r#"[{"name": "a"}]"#);
    assert!(FoundStore::named(&other, &home.store.locations, &Config::default()).is_none());
}
