//! The HTTP API, and who may use it.

use serde_json::json;

use crate::home::{Home, eventually};

#[test]
fn the_api_gives_the_command_lines_json_and_follows_new_work() {
    let home = Home::new();
    let server = home.serve();
    let mut session = home.session("s1");
    session.turn("Feed the walrus", "Fed.").tool("Bash", json!({}), "herring");
    eventually(|| server.json("/api/v1/search?q=herring&output=true&agent=claude&limit=5") != json!([]));

    let id = home.newest_id();
    for (path, arguments) in [
        ("turns", &["prompts"][..]),
        ("sessions", &["list"]),
        ("search?q=walrus", &["search", "walrus"]),
        (&format!("turns/{id}"), &["show", &id]),
    ] {
        assert_eq!(server.json(&format!("/api/v1/{path}")), home.json(arguments));
    }

    let link = home.ok(&["serve", "--no-open"]);
    assert_eq!(link.trim(), format!("http://{}/?token={}", server.address, server.token));
}

#[test]
fn strangers_are_kept_out_of_every_route() {
    let home = Home::new();
    let server = home.serve();
    let credentials = server.credentials();
    let without_token = format!("Host: {}\r\n", server.address);
    let other_origin = format!("{credentials}Origin: http://127.0.0.1:1\r\n");
    let other_host = credentials.replacen("127.0.0.1", "127.0.0.1.test", 1);

    for request in [
        "GET /",
        "GET /?code=1",
        "GET /events",
        "GET /text/a/p",
        "GET /image/a/1",
        "GET /api/v1/turns",
        "POST /app/overview",
    ] {
        for (headers, expected) in [(&without_token, 401), (&other_origin, 403), (&other_host, 403)] {
            let (status, _) = server.send(request, headers, b"");
            assert_eq!(status, expected, "{request}");
        }
    }

    let (_, redirect) = server.send("GET /prefer?back=//elsewhere.test", &credentials, b"");
    assert!(redirect.contains("location: /\r\n"));

    let too_large = vec![b' '; (16 << 20) + 1];
    let (status, _) = server.send("POST /app/change", &credentials, &too_large);
    assert_eq!(status, 413);
}

#[test]
fn every_failure_of_the_api_is_json() {
    let home = Home::new();
    let server = home.serve();

    for (path, expected) in [("search", 400), ("turns?agent=x", 400), ("turns/ffff", 404), ("nothing", 404)] {
        let (status, answer) = server.send(&format!("GET /api/v1/{path}"), &server.credentials(), b"");
        assert_eq!(status, expected, "{answer}");
        assert!(answer.contains("\r\n\r\n{\"error\":\""), "{answer}");
    }
}
