//! A scratch home folder, and ways to run the real programs in it and to look at what they stored.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use sqlx::{Connection, Row, SqliteConnection, sqlite::SqliteConnectOptions};

use crate::session::Session;

pub struct Home {
    pub data: PathBuf,
    /// Where the three programs are.
    pub programs: PathBuf,
    pub variables: Vec<(&'static str, String)>,
    folder: tempfile::TempDir,
}

impl Home {
    pub fn new() -> Self {
        // On a Mac the temporary folder is behind a link, which a working folder is not.
        let temporary = std::env::temp_dir().canonicalize().unwrap();
        let folder = tempfile::tempdir_in(temporary).unwrap();
        let data = folder.path().join("Sam's $data & 100% more");
        let programs = Path::new(env!("CARGO_BIN_EXE_recall")).with_file_name("");

        Self { data, programs, variables: Vec::new(), folder }
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.folder.path().join(inside)
    }

    pub fn write(&self, inside: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(inside);
        write(&path, content);
        path
    }

    pub fn session(&self, id: &str) -> Session {
        Session::new(self.folder.path(), id, 0)
    }

    /// A session in a repository of its own.
    pub fn session_in(&self, id: &str, project: &str) -> Session {
        fs::create_dir_all(self.path(project).join(".git")).unwrap();
        let mut session = self.session(id);
        session.cwd = self.path(project);
        session
    }

    #[track_caller]
    pub fn assert_nowhere(&self, text: &str) {
        assert_eq!(self.holding(text), [] as [PathBuf; 0]);
    }

    /// The id of the turn with this prompt.
    pub fn id_of(&self, prompt: &str) -> String {
        let turns = self.json(&["prompts", "--limit", "0"]);
        let turn = turns.as_array().unwrap().iter().find(|turn| turn["prompt"] == prompt).unwrap();
        turn["id"].as_str().unwrap().to_owned()
    }

    /// `PATH` holds only stand-ins, so no real service manager can be reached.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.args(arguments).env_clear().current_dir(self.folder.path()).envs(self.variables.clone());
        command
            .env("HOME", self.folder.path())
            .env("TMPDIR", self.folder.path())
            .env("RECALL_HOME", &self.data)
            .env("PATH", self.path("stand-ins"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command("recall", arguments).output().unwrap()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "recall {arguments:?}: {}{}", text(&output.stdout), text(&output.stderr));
        text(&output.stdout)
    }

    /// Returns stderr.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status.code(), Some(1), "recall {arguments:?}: {}", text(&output.stderr));
        text(&output.stderr)
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.ok(&[arguments, &["--json"]].concat());
        serde_json::from_str(&output).unwrap()
    }

    /// After a whole import, oldest first.
    #[track_caller]
    pub fn prompts(&self) -> Vec<String> {
        self.ok(&["import"]);
        let turns = self.json(&["prompts", "--limit", "0", "--no-sweep"]);
        turns.as_array().unwrap().iter().rev().map(|turn| turn["prompt"].as_str().unwrap().to_owned()).collect()
    }

    pub fn newest_id(&self) -> String {
        self.json(&["prompts"])[0]["id"].as_str().unwrap().to_owned()
    }

    pub fn start_hook(&self, payload: &[u8]) -> Child {
        let mut hook = self.command("recall-hook", &[]).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(payload).unwrap();
        hook
    }

    /// Returns stdout. A hook always succeeds, and in silence on stderr.
    #[track_caller]
    pub fn hook(&self, payload: Value) -> String {
        let output = self.start_hook(payload.to_string().as_bytes()).wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(output.stderr.is_empty(), "{output:?}");
        text(&output.stdout)
    }

    /// How many files wait in the spool. The folder is not there until something has waited.
    pub fn spooled(&self) -> usize {
        fs::read_dir(self.data.join("spool")).map_or(0, |files| files.count())
    }

    /// Runs `during` while a connection that has run `statement` is open.
    pub fn with_library<T>(&self, statement: &'static str, during: impl FnOnce() -> T) -> T {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let options = SqliteConnectOptions::new().filename(self.data.join("library.db"));
        let mut library = runtime.block_on(SqliteConnection::connect_with(&options)).unwrap();
        runtime.block_on(sqlx::raw_sql(statement).execute(&mut library)).unwrap();

        let outcome = during();

        runtime.block_on(library.close()).unwrap();
        outcome
    }

    /// The first column of what a query returns.
    pub fn in_library(&self, query: &str) -> Vec<String> {
        execute(&self.data.join("library.db"), query)
    }

    /// The files in the data folder that hold `text`, compressed or not.
    pub fn holding(&self, text: &str) -> Vec<PathBuf> {
        let programs = self.data.join("bin");
        self.files("").into_iter().filter(|file| !file.starts_with(&programs) && holds(file, text)).collect()
    }

    /// Every file under a folder of the data folder, in order of name.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.data.join(folder)).sort_by_file_name().into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    /// The database of the index.
    pub fn index(&self) -> PathBuf {
        let mut files = self.files("index").into_iter();
        files.find(|file| file.extension() == Some("db".as_ref())).unwrap()
    }

    /// Each session's file is in the archive byte for byte, and `verify` agrees.
    #[track_caller]
    pub fn assert_archived(&self, sessions: &[&Session]) {
        for session in sessions {
            let name = format!("{}.jsonl.gz", session.id);
            let stored = self.files("archive").into_iter().find(|file| file.ends_with(&name)).unwrap();

            let mut bytes = Vec::new();
            flate2::read::MultiGzDecoder::new(fs::File::open(stored).unwrap()).read_to_end(&mut bytes).unwrap();
            assert!(bytes == fs::read(&session.file).unwrap(), "{} differs from its archive", session.id);
        }

        self.ok(&["verify"]);
    }

    pub fn serve(&self) -> Server {
        let mut command = self.command("recall", &["serve", "--no-open", "--port", "0"]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();

        let stdout = BufReader::new(child.stdout.take().unwrap());
        let link = stdout.lines().next().unwrap().unwrap();
        let (address, token) = link.trim_start_matches("http://").split_once("/?token=").unwrap();

        Server { address: address.to_owned(), token: token.to_owned(), child }
    }
}

pub struct Server {
    pub address: String,
    pub token: String,
    child: Child,
}

impl Server {
    /// Returns the status, and the whole answer. `headers` end with a line break each.
    pub fn send(&self, request: &str, headers: &str, body: &[u8]) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{request} HTTP/1.0\r\nContent-Length: {}\r\n{headers}\r\n", body.len()).unwrap();
        // A refusal can come before the body has gone.
        let _ = stream.write_all(body);
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);

        // The answer starts like "HTTP/1.0 200".
        let status = text(&answer[9..12]).parse().unwrap();
        (status, text(&answer))
    }

    pub fn credentials(&self) -> String {
        format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.address, self.token)
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let (status, answer) = self.send(&format!("GET {path}"), &self.credentials(), b"");
        assert_eq!(status, 200, "{answer}");

        let (_headers, body) = answer.split_once("\r\n\r\n").unwrap();
        serde_json::from_str(body).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Whether `text` is in the file, as it is or once inflated.
fn holds(file: &Path, text: &str) -> bool {
    // A running program may have removed the file since it was listed.
    let mut bytes = fs::read(file).unwrap_or_default();

    // Many files are not gzip, and some are damaged. Whatever does inflate is searched.
    let mut inflated = Vec::new();
    let _ = flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut inflated);
    bytes.extend(inflated);

    String::from_utf8_lossy(&bytes).contains(text)
}

/// Creates the database if need be, and returns the first column of any rows that hold text.
pub fn execute(database: &Path, statements: &str) -> Vec<String> {
    let options = SqliteConnectOptions::new().filename(database).create_if_missing(true);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();

    runtime.block_on(async {
        let mut db = SqliteConnection::connect_with(&options).await.unwrap();
        let rows = sqlx::raw_sql(sqlx::AssertSqlSafe(statements)).fetch_all(&mut db).await.unwrap();
        db.close().await.unwrap();
        rows.iter().filter_map(|row| row.try_get(0).ok()).collect()
    })
}

/// What an agent sends to the hook.
pub fn event(name: &str, session: &Session) -> Value {
    json!({ "hook_event_name": name, "session_id": session.id, "cwd": session.cwd, "transcript_path": session.file })
}

/// What an agent sends to the hook when `text` is typed.
pub fn prompt(session: &Session, text: &str) -> Value {
    let mut payload = event("UserPromptSubmit", session);
    payload["prompt"] = json!(text);
    payload
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came true");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Text that does not compress much.
pub fn noise(bytes: usize) -> String {
    (0..bytes / 64).map(|block| blake3::hash(&block.to_le_bytes()).to_hex().to_string()).collect()
}

/// Runs the calling test again inside new namespaces, and returns whether this is that run.
pub fn inside_namespace(flags: &str) -> bool {
    const MARK: &str = "RECALL_TEST_NAMESPACE";
    if std::env::var_os(MARK).is_some() {
        return true;
    }

    let name = std::thread::current().name().unwrap().to_owned();
    let trial = Command::new("unshare").args([flags, "true"]).output();
    assert!(
        trial.is_ok_and(|trial| trial.status.success()),
        "`unshare {flags}` does not work here. On Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
    );

    let ran = Command::new("unshare")
        .arg(flags)
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", &name])
        .env(MARK, "1")
        .output()
        .unwrap();
    assert!(text(&ran.stdout).contains("1 passed"), "{}{}", text(&ran.stdout), text(&ran.stderr));

    false
}

/// For a test that is inside a mount namespace.
pub fn mount(options: &str, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let status = Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(folder).status().unwrap();
    assert!(status.success());
}
