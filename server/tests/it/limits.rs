//! Input that is too large, cannot be parsed, or is saved in another encoding.

use std::io::Write;

use serde_json::json;

use crate::{
    home::{Home, text},
    mcp::Client,
};

const TWO_MIB: usize = 2 << 20;

// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

#[test]
fn tags_and_notes_have_limits() {
    let home = Home::new();
    let remember =
        |tags: &str| home.fails(&["remember", "--source", "me", "--evidence", "a test", "--tags", tags, "Text."]);
    assert!(remember(&"t".repeat(81)).contains("1 to 80 characters"));
    assert!(remember(&["t"; 201].join(",")).contains("200 at most"));

    let mut note = home.command("recall", &["remember", "--source", "me", "--evidence", "a test"]).spawn().unwrap();
    // The refusal can come before all of it is written.
    let _ = note.stdin.take().unwrap().write_all(&vec![b'x'; TWO_MIB]);
    let output = note.wait_with_output().unwrap();
    assert!(text(&output.stderr).contains("over 1 MiB"));
    assert_eq!(home.json(&["docs", "list"]), json!([]));
}

#[test]
fn mcp_answers_every_request_and_briefly() {
    let home = Home::new();
    let mut client = Client::start(&home);
    let search = |query: &str| {
        format!(
            r#"{{"method":"tools/call","params":{{"name":"search","arguments":{{"query":"{query}"}}}},"jsonrpc":"2.0","id":7}}"#
        )
    };

    for (line, id, code) in [
        ("{not json".to_owned(), json!(null), PARSE_ERROR),
        (search(r"half of \ud83d"), json!(7), PARSE_ERROR),
        (search(&"x".repeat(TWO_MIB)), json!(7), INVALID_REQUEST),
        (r#"{"jsonrpc":"2.0","id":"a"}"#.to_owned(), json!("a"), INVALID_REQUEST),
    ] {
        let answer = client.exchange(&line);
        assert_eq!(answer["id"], id, "{answer}");
        assert_eq!(answer["error"]["code"], code, "{answer}");
    }

    let long = "x".repeat(500_000);
    for params in [
        json!({ "name": "read", "arguments": { "id": long } }),
        json!({ "name": "search", "arguments": { "query": long } }),
        json!({ "name": "search", "arguments": { "query": "a", "limit": long } }),
        json!({ "name": "blame", "arguments": { "target": long } }),
        json!({ "name": long }),
    ] {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let answer = client.exchange(&request.to_string());
        assert!(answer.to_string().len() < 3000);
    }
}

#[test]
fn a_document_saved_as_utf16_is_found_and_loses_what_was_forgotten() {
    let home = Home::new();
    let saved: Vec<u8> =
        "\u{feff}# Zoo\r\nFeed the walrus zq9xk4v7w.\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    home.write("notes/zoo.md", saved);

    home.ok(&["forget", "--yes", "--text", "zq9xk4v7w"]);
    home.ok(&["docs", "add", "~/notes"]);

    assert!(home.ok(&["docs", "search", "walrus"]).contains("walrus *********"));
}
