//! What is hidden as a secret, and what is left alone.
#![cfg(test)]

use recall_secrets::{REDACTED, Redactor, find};

/// In `text`, `@@` stands for 32 random-looking characters. In `expected`, `#` is what was hidden.
#[track_caller]
fn check(text: &str, expected: &str) {
    let redactor = Redactor::default().knowing(["0wn-t0ken".to_owned()]);
    let text = text.replace("@@", &"x7Qm".repeat(8));
    let expected = expected.replace('#', REDACTED);
    assert_eq!(redactor.redact(&text), expected);
}

/// Each `@@` goes, as it stands and inside a JSON string.
#[track_caller]
fn check_hidden(texts: &[&str]) {
    for text in texts {
        check(text, &text.replace("@@", "#"));
        let json = serde_json::to_string(text).unwrap();
        check(&json, &json.replace("@@", "#"));
    }
}

#[test]
fn provider_keys_go_wherever_they_stand() {
    check("use ghp_@@, sk-ant-api03-@@. (xoxb-12-@@) 키는AIza@@ ?token=0wn-t0ken", "use #, #. (#) 키는# ?token=#");
    check(&format!("id AKIA{}", "Q7".repeat(8)), "id #");
    check(r#"{"command": "echo\nghp_@@\n"}"#, r#"{"command": "echo\n#\n"}"#);
    check("eyJ@@.eyJ@@.@@ is a JWT", "# is a JWT");
}

#[test]
fn a_token_of_many_kilobytes_goes_whole() {
    let long = "@@".repeat(300);
    check(&format!("Authorization: Bearer {long} next"), "Authorization: Bearer # next");
    check(&format!("SESSION_TOKEN={long} next"), "SESSION_TOKEN=# next");
    check(&format!(r#"{{"access_token": "{long}"}}"#), r##"{"access_token": "#"}"##);
    check(&format!("eyJ@@.eyJ{long}.@@ next"), "# next");
}

#[test]
fn headers_and_urls_keep_all_but_the_secret() {
    check_hidden(&[
        "-H 'Authorization: Bearer @@'",
        "Authorization: ApiKey @@",
        "curl -s -u me:@@ https://@@\u{40}git.test/x https://hooks.slack.com/services/@@",
    ]);
    check("Authorization: Basic dXNlcjpwYXNzd29yZA==", "Authorization: Basic #");
    check("postgres://app:p@ss@db:5432/shop redis://:pw@cache", "postgres://app:#@db:5432/shop redis://:#@cache");
    check("-H 'Cookie: theme=dark; sid=@@' next", "-H 'Cookie: #' next");
}

#[test]
fn settings_files_lose_their_values() {
    check_hidden(&[
        "API_KEY_PROD=@@",
        r#"define("DB_PASSWORD", "@@");"#,
        "password:\n  @@",
        "| password | @@ |",
        "gh secret set DEPLOY --body @@",
        "- name: DB_PASSWORD\n  value: @@",
        r#"{"name": "API_TOKEN", "value": "@@"}"#,
        r#"<add key="Password" value="@@"/>"#,
        "<password>@@</password>",
        "CREATE USER shop WITH PASSWORD '@@';",
        "aws configure set aws_secret_access_key @@",
        "**Password:** @@",
        "API key: `@@`",
        "token\t=\t@@",
        "SECRET_KEY = b\"@@\"",
        "const API_KEY: &str = \"@@\";",
        "\x1b[01;31m\x1b[KDB_PASSWORD\x1b[m\x1b[K=@@",
        "\x1b[36mtoken\x1b[0m: \x1b[32m@@\x1b[0m",
        "MAILGUN_KEY=@@ {\"auth\": \"@@\"} ?sv=1&sig=@@&x=1",
        "Server=db;User Id=sa;Password=@@;",
    ]);
    check("DB_PASSWORD=\".@@\"", "DB_PASSWORD=\"#\"");
}

#[test]
fn a_password_that_a_person_chose_goes_too() {
    check("export DB_PASSWORD=swordfish; run", "export DB_PASSWORD=#; run");
    check(r#"{"clientSecret": "open sesame now"}"#, r##"{"clientSecret": "#"}"##);
    check("db:\n  password: swordfish\n", "db:\n  password: #\n");
    check("SMTP_PASS=plainword DB_PASSWORD=a&b(c)9[d] MYSQL_PWD=*x9yz!w", "SMTP_PASS=# DB_PASSWORD=# MYSQL_PWD=#");
    check("My password is hunter2.", "My password is #.");
}

#[test]
fn a_command_line_loses_its_password() {
    check_hidden(&[
        "run --api-key @@ --password=@@",
        "sshpass -p '@@' ssh -p 2222 db.test",
        "mysql -u root -p@@ shop",
        "docker login -u ci -p @@ registry.test",
        "redis-cli -h cache.test -a @@ ping",
        "echo 'machine api.test login ci password @@' >> ~/.netrc",
    ]);
}

#[test]
fn a_sentence_loses_its_random_value() {
    check_hidden(&[
        "The password for the staging database is @@.",
        "Log in as admin with password @@",
        "Here is the API key @@, keep it safe",
        "I set the token to `@@`",
        "스테이징 비밀번호는 @@ 입니다",
        "密码是@@。",
    ]);
}

#[test]
fn a_value_that_was_found_once_goes_wherever_it_is_repeated() {
    check("DB_PASSWORD=swordfish, so try swordfish, not swordfishes", "DB_PASSWORD=#, so try #, not swordfishes");
}

#[test]
fn a_private_key_goes_whole_however_it_is_quoted() {
    let edge = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
    let begin = edge("BEGIN");
    let end = edge("END");
    let key = format!("{begin}\n@@\n@@\nAb==\n{end}");
    let escaped = serde_json::to_string(&key).unwrap();

    check(&format!("a {key} b"), "a # b");
    check(&format!("{{\"private_key\": {escaped}}}"), "{\"private_key\": \"#\"}");
    check(&serde_json::to_string(&format!("PRIVATE_KEY={escaped}")).unwrap(), r##""PRIVATE_KEY=\"#\"""##);
    check(&format!("APP_PRIVATE_KEY=\"{key}\""), "APP_PRIVATE_KEY=\"#\"");
    check(&format!("\"{begin}\\n\" +\n\"@@\\n\" +\n\"{end}\""), "\"#\"");
    check(&format!("1→  {begin}\n2→  @@\n3→  @@ (cut)"), "1→  # (cut)");
}

#[test]
fn a_private_key_has_one_value_in_all_its_spellings() {
    let lines = ["x7Qm".repeat(16), "p3Zk".repeat(16), "Ab==".to_owned()];
    for joint in ["\n", "\\n", "\\\\n", "\",\"+", "\n+", "\r\n   12→"] {
        let text = format!("-----BEGIN PRIVATE KEY-----{joint}{}{joint}-----END PRIVATE KEY-----", lines.join(joint));

        let values: Vec<_> = find(text.as_bytes()).iter().map(|secret| secret.value(text.as_bytes())).collect();

        assert_eq!(values, [lines.join("\n")], "{joint}");
    }
}

#[test]
fn ids_paths_code_and_prose_stay() {
    for text in [
        "9fceb02d0ae598e95dc970b74767f19372d61af8 550e8400-e29b-41d4-a716-446655440000",
        "task-management-and-risk-assessment-1 sk-learn-is-a-library-for-this /srv/keys/token.pem",
        "The bearer authentication scheme needs a token: something that the password resets.",
        "The password is checked on the server. The token is base64 encoded. The password is argon2id hashed.",
        "let token = lexer.next_token(); password: String, max_tokens=100000, if token == other_token",
        "token = request.headers.token; TOKEN=$GITHUB_TOKEN API_KEY=${API_KEY} secret = \"<your secret>\"",
        "TOKEN_FILE=/run/secrets/token1 PRIVATE_KEY=~/.ssh/id_ed25519 Token::Identifier2 PWD=/home/a1",
        "https://example.test:8443/a@b ssh://git@example.test/x http://localhost:3000?to=a@b.test",
        "credentials: \"include\", token: CancellationToken, secret: process.env.S3_SECRET, TOKEN=getenv('A')",
        "docker run -u 1000:1000 cache_key=9fceb02d0ae598e95dc970b74767f19372d61af8 key: \"first name\"",
        "Set `API_KEY=` or the token: `see below`. The cookie: a small file. SORT_KEY=created_at",
        "ownerPrivateKey: Uint8Array\npassword: Uint8Array\n  password: string\n",
        "--- PASS: TestSha256DigestOfV2Manifest (0.00s)",
        "error: unexpected token: 'return'; SyntaxError: Unexpected token: \"export\"",
        "ssh -p 2222 db.test; mkdir -p build2026; mysql -u root -p shop2026",
        "auth_token: AuthToken2",
        "const BEGIN = \"-----BEGIN PRIVATE KEY-----\"; const END = \"-----END PRIVATE KEY-----\";",
    ] {
        check(text, text);
    }
}

/// Up to 24 fragments of what the rules look for.
const FRAGMENTS: &str = concat!(
    "(token|PASSWORD|value|is|=|:|\"|'|<|>|\\\\| |://|@|Bearer |sk-|\x1b\\[|m|curl -u |mysql -p|Cookie|b|`|",
    "비번|é|aB3dE5fG7|-----BEGIN |PRIVATE KEY|-----|\n){0,24}",
);

proptest::proptest! {
    #[test]
    fn any_text_can_be_redacted(text in FRAGMENTS) {
        let once = Redactor::default().redact(&text).into_owned();

        assert!(once == text || once.contains(REDACTED));
    }
}

#[test]
fn a_plain_word_is_hidden_elsewhere_only_if_it_was_a_password() {
    let redact = |text: &str| Redactor::default().redact(text).into_owned();

    assert_eq!(redact("FORCE_TOKEN=github open github"), "FORCE_TOKEN=[redacted] open github");
    assert_eq!(redact("DB_PASSWORD=walrus try walrus"), "DB_PASSWORD=[redacted] try [redacted]");
}
