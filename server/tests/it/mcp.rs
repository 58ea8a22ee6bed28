//! The MCP server as an agent uses it, and how it is registered.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout},
};

use serde_json::{Value, json};

use crate::{home::Home, memory::with_history};

/// Talks to `recall mcp` over its standard input and output.
pub struct Client {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    pub fn start(home: &Home) -> Self {
        Self::start_in(home, &home.path(""))
    }

    pub fn start_in(home: &Home, folder: &std::path::Path) -> Self {
        let mut child = home.command("recall", &["mcp"]).current_dir(folder).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut client = Self { child, answers };

        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "tester", "version": "1" },
        });
        client.request("initialize", hello);
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.exchange(&request.to_string())["result"].take()
    }

    /// Sends one line, and returns the whole answer.
    pub fn exchange(&mut self, request: &str) -> Value {
        writeln!(self.child.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// An error starts with `!`.
    pub fn call(&mut self, name: &str, arguments: Value) -> String {
        let result = self.request("tools/call", json!({ "name": name, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap();
        if result["isError"] == true { format!("!{text}") } else { text.to_owned() }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // The server ends when its input closes.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

#[test]
fn an_agent_searches_reads_in_pages_and_remembers() {
    let home = Home::new();
    let mut old = with_history(&home);
    let mut client = Client::start(&home);
    old.turn("Print the walrus log", &format!("{}THE END", "한 줄의 기록\n".repeat(2000)));
    old.tool("Write", json!({ "file_path": home.path("log.txt"), "content": "x" }), "written");

    let found = client.call("search", json!({ "query": "walrus" }));
    let id = home.newest_id();
    assert!(found.contains(&id), "{found}");
    assert!(found.contains("session old"), "{found}");

    let pages: Vec<_> = (1..=4).map(|page| client.call("read", json!({ "id": &id[..8], "page": page }))).collect();
    assert!(pages.iter().all(|page| page.chars().count() <= 8000));
    assert!(pages[0].ends_with("Page 1 of 3."));
    assert!(pages[2].contains("THE END"));
    assert!(pages[3].starts_with("!there is no page 4"));
    assert_eq!(pages.concat().matches('한').count(), 2000);

    let session = client.call("read", json!({ "id": "old" }));
    assert!(session.contains(&id));
    assert!(!session.contains("x7Qm"));
    assert!(client.call("recent", json!({ "limit": 1 })).contains("session old"));
    assert!(client.call("blame", json!({ "target": "log.txt" })).contains(&id));

    let without_evidence = client.call("remember", json!({ "text": "Otters hold hands", "evidence": " " }));
    assert!(without_evidence.starts_with('!'));
    let with_evidence = client.call("remember", json!({ "text": "Otters hold hands", "evidence": "a test" }));
    assert!(with_evidence.starts_with("Saved as note-"));
    assert!(client.call("search", json!({ "query": "otter" })).contains("Source: tester"));
    assert_eq!(home.json(&["audit"])["searches"][0]["caller"], "tester");
}

#[test]
fn install_registers_the_server_and_the_skill_and_uninstall_leaves_what_was_there() {
    let home = Home::new();
    let theirs = [
        (".claude.json", "{\n  \"theme\": \"dark\"\n}\n"),
        (".codex/config.toml", "# mine\nmodel = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n"),
        (".codex/skills/recall/SKILL.md", "mine"),
    ];
    for (path, content) in theirs {
        home.write(path, content);
    }
    home.session("s1");
    let read = |path: &str| std::fs::read_to_string(home.path(path)).unwrap();

    assert!(home.ok(&["install", "--no-service"]).contains("Another skill is at"));
    let settings: Value = serde_json::from_str(&read(".claude.json")).unwrap();
    assert_eq!(settings["mcpServers"]["recall"]["args"][0], "mcp");
    assert!(read(".codex/config.toml").contains("[mcp_servers.recall]"));
    assert!(read(".claude/skills/recall/SKILL.md").starts_with("---\nname: recall"));

    home.ok(&["uninstall"]);
    for (path, content) in theirs {
        assert_eq!(read(path), content);
    }
    assert!(!home.path(".claude/skills").exists());
}

#[test]
fn a_library_is_not_replaced_while_an_agent_has_it_open() {
    let home = Home::new();
    let mut client = Client::start(&home);
    client.request("tools/list", json!({}));
    std::fs::remove_file(home.data.join("library.db")).unwrap();

    assert!(home.fails(&["recover"]).contains("close your agents"));
}
