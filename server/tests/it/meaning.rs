//! Search by meaning.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use serde_json::json;

use crate::home::{Home, text, write};

/// Answers one request, and returns its head.
fn serve_once(listener: &TcpListener, answer: &[u8]) -> String {
    let (mut stream, _) = listener.accept().unwrap();
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    stream.write_all(answer).unwrap();
    head.join("\n")
}

#[test]
fn a_download_goes_on_where_it_broke_off_and_a_wrong_file_is_refused() {
    const VOCABULARY_BYTES: usize = 231_508;
    let mut home = Home::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    home.variables.push(("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap())));
    let server = std::thread::spawn(move || {
        serve_once(&listener, format!("HTTP/1.1 200 OK\r\nContent-Length: {VOCABULARY_BYTES}\r\n\r\nabcde").as_bytes());
        let rest = "x".repeat(VOCABULARY_BYTES - 5);
        serve_once(
            &listener,
            format!("HTTP/1.1 206 Partial\r\nContent-Length: {}\r\n\r\n{rest}", rest.len()).as_bytes(),
        )
    });

    assert!(home.fails(&["meaning", "on"]).contains("could not be downloaded"));
    assert!(home.fails(&["meaning", "on"]).contains("is not the file that Recall expects"));

    assert!(server.join().unwrap().contains("bytes=5-"));
    assert_eq!(home.json(&["meaning", "status"])["on"], false);
    assert!(home.fails(&["meaning", "on", "--from", "."]).contains("has no vocab.txt"));
}

#[test]
fn with_a_damaged_model_search_goes_on_by_words() {
    let home = Home::new();
    home.session("s1").turn("Tune the timeout", "Done.");
    home.ok(&["import"]);
    home.write("model/vocab.txt", "damaged");
    write(&home.data.join("meaning/on.json"), json!({ "model_folder": home.path("model") }).to_string());

    let search = home.run(&["search", "timeout"]);

    assert!(search.status.success());
    assert!(text(&search.stdout).contains("Tune the timeout"));
    assert!(text(&search.stderr).contains("vocab.txt is missing or damaged. `recall meaning on` gets it again."));
}

#[test]
#[ignore = "downloads the model"]
fn a_paraphrase_is_found_until_its_turn_is_forgotten_or_excluded() {
    const PARAPHRASE: &str = "automobile will not start";
    let mut home = Home::new();
    for name in ["RECALL_MODELS", "HF_ENDPOINT", "HTTPS_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"] {
        home.variables.extend(std::env::var(name).ok().map(|value| (name, value)));
    }
    let mut shop = home.session_in("s1", "shop");
    shop.turn("Bake sourdough bread", "Knead it.");
    home.session_in("s2", "client").turn("Plan the merger", "Planned.");
    let vector_bytes = || std::fs::metadata(home.data.join("meaning/vectors")).unwrap().len();
    home.ok(&["meaning", "on"]);
    let of_one = vector_bytes() / 2;

    shop.turn("My car engine is dead", "Charge the battery.");
    home.ok(&["import"]);
    let hit = home.json(&["search", PARAPHRASE])[0].take();
    assert_eq!((&hit["prompt"], &hit["via"]), (&json!("My car engine is dead"), &json!("meaning")));

    home.ok(&["forget", hit["id"].as_str().unwrap(), "-y"]);
    assert_eq!(vector_bytes(), 2 * of_one);
    home.ok(&["exclude", home.path("client").to_str().unwrap()]);
    assert_eq!(vector_bytes(), of_one);
    home.ok(&["meaning", "off"]);
    assert!(!home.data.join("meaning/vectors").exists());
}
