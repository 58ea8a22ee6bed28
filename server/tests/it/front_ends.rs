//! The command line, HTTP, MCP and the app's server functions give the same turns for the same question.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    home::{Home, Server, execute, text},
    mcp::Client,
};

#[derive(Clone, Copy, Debug)]
enum FrontEnd {
    CommandLine,
    Http,
    Mcp,
    App,
}

const FRONT_ENDS: [FrontEnd; 4] = [FrontEnd::CommandLine, FrontEnd::Http, FrontEnd::Mcp, FrontEnd::App];

const FEED: &str = "Feed the walrus";
const WEIGH: &str = "Weigh the walrus calf";
const DRAW: &str = "Draw a walrus";
const WASH: &str = "Wash the beluga";

#[derive(Clone, Copy, Debug)]
struct Question {
    words: &'static str,
    project: &'static str,
    since: &'static str,
    in_output: bool,
}

const WALRUS: Question = Question { words: "walrus", project: "all", since: "365d", in_output: false };

/// One history, with every front end open on it.
struct Scene {
    server: Server,
    agent: Client,
    home: Home,
    turns: Vec<Known>,
}

struct Known {
    id: String,
    prompt: &'static str,
}

impl Scene {
    fn new() -> Self {
        let home = Home::new();
        let mut old = home.session_in("old", "zoo");
        old.at -= 30 * recall_model::DAY;
        old.turn(FEED, "It ate herring.").tool("Bash", json!({ "command": "make lunch" }), "no mackerel left");
        home.session_in("new", "zoo").turn(WEIGH, "Sixty kilos.").turn(WASH, "It is clean.");
        home.session_in("art", "studio").turn(DRAW, "Here it is.");
        home.ok(&["import"]);

        let turns = [FEED, WEIGH, DRAW, WASH].map(|prompt| Known { id: home.id_of(prompt), prompt }).into();
        Self { server: home.serve(), agent: Client::start(&home), home, turns }
    }

    /// The prompts of the hits, best first.
    fn search(&mut self, front_end: FrontEnd, question: Question) -> Vec<&'static str> {
        let Question { words, project, since, in_output } = question;
        let answer = match front_end {
            FrontEnd::CommandLine => {
                let mut arguments = vec!["search", words, "-p", project, "--since", since];
                if in_output {
                    arguments.push("--output");
                }
                self.home.json(&arguments).to_string()
            }
            FrontEnd::Http => {
                let words = words.replace(' ', "+");
                let path = format!("/api/v1/search?q={words}&project={project}&since={since}&output={in_output}");
                self.server.json(&path).to_string()
            }
            FrontEnd::Mcp => {
                let arguments = json!({ "query": words, "project": project, "since": since, "output": in_output });
                self.agent.call("search", arguments)
            }
            FrontEnd::App => {
                let mode = if in_output { "output" } else { "" };
                // The app's links hold a project's whole path.
                let project = if project == "all" { PathBuf::new() } else { self.home.path(project) };
                let query = json!({ "q": words, "project": project, "since": since, "mode": mode });
                let answer = self.call_app("listing", json!({ "query": query, "offset": 0 }));
                assert!(answer["Ok"].is_object(), "{answer}");
                answer.to_string()
            }
        };
        self.prompts_of_turns_in(&answer)
    }

    /// All that the front end says when asked for the turn, be it the turn or a refusal.
    fn open(&mut self, front_end: FrontEnd, prompt: &str) -> String {
        let id = self.id_of(prompt);
        match front_end {
            FrontEnd::CommandLine => {
                let output = self.home.run(&["show", &id]);
                text(&output.stdout) + &text(&output.stderr)
            }
            FrontEnd::Http => self.server.send(&format!("GET /api/v1/turns/{id}"), &self.server.credentials(), b"").1,
            FrontEnd::Mcp => self.agent.call("read", json!({ "id": id })),
            FrontEnd::App => {
                let arguments = json!({ "id": id, "sought": { "q": "", "mode": "", "is_find": false }, "reading": {} });
                self.call_app("turn", arguments).to_string()
            }
        }
    }

    fn call_app(&self, function: &str, arguments: Value) -> Value {
        let headers = format!("{}Content-Type: application/json\r\n", self.server.credentials());
        let request = format!("POST /app/{function}");
        let (status, answer) = self.server.send(&request, &headers, arguments.to_string().as_bytes());
        assert_eq!(status, 200, "{answer}");
        let (_, body) = answer.split_once("\r\n\r\n").unwrap();
        serde_json::from_str(body).unwrap()
    }

    fn id_of(&self, prompt: &str) -> String {
        self.turns.iter().find(|turn| turn.prompt == prompt).unwrap().id.clone()
    }

    /// In the order in which their ids appear.
    fn prompts_of_turns_in(&self, answer: &str) -> Vec<&'static str> {
        let mut named: Vec<&Known> = self.turns.iter().filter(|turn| answer.contains(&turn.id)).collect();
        named.sort_by_key(|turn| answer.find(&turn.id));
        named.iter().map(|turn| turn.prompt).collect()
    }

    /// Every front end finds the `expected` turns, and ranks them alike.
    #[track_caller]
    fn assert_all_find(&mut self, question: Question, expected: &[&str]) {
        let ranked = self.search(FrontEnd::CommandLine, question);
        assert_eq!(sorted(&ranked), sorted(expected), "{question:?}");
        for front_end in FRONT_ENDS {
            assert_eq!(self.search(front_end, question), ranked, "{front_end:?}, {question:?}");
        }
    }
}

fn sorted<'a>(prompts: &[&'a str]) -> Vec<&'a str> {
    let mut prompts = prompts.to_vec();
    prompts.sort();
    prompts
}

#[test]
fn the_same_questions_get_the_same_turns() {
    let mut scene = Scene::new();
    scene.home.ok(&["tag", &scene.id_of(WEIGH), "health"]);

    scene.assert_all_find(WALRUS, &[FEED, WEIGH, DRAW]);
    scene.assert_all_find(Question { project: "zoo", ..WALRUS }, &[FEED, WEIGH]);
    scene.assert_all_find(Question { since: "7d", ..WALRUS }, &[WEIGH, DRAW]);
    scene.assert_all_find(Question { words: "walrus tag:health", ..WALRUS }, &[WEIGH]);
    scene.assert_all_find(Question { words: "mackerel", in_output: true, ..WALRUS }, &[FEED]);
    scene.assert_all_find(Question { words: "narwhal", ..WALRUS }, &[]);
    for front_end in FRONT_ENDS {
        assert!(scene.open(front_end, FEED).contains("It ate herring."), "{front_end:?}");
    }
}

#[test]
fn lists_agree_on_what_a_project_means() {
    let scene = Scene::new();
    for project in ["all", "zoo"] {
        let turns = scene.server.json(&format!("/api/v1/turns?project={project}"));
        let sessions = scene.server.json(&format!("/api/v1/sessions?project={project}"));

        assert_ne!(turns, json!([]));
        assert_eq!(turns, scene.home.json(&["prompts", "-p", project]));
        assert_eq!(sessions, scene.home.json(&["list", "-p", project]));
    }
}

#[test]
fn a_deleted_turn_is_in_no_answer() {
    let mut scene = Scene::new();
    scene.home.ok(&["delete", &scene.id_of(FEED), "-y"]);

    scene.assert_all_find(WALRUS, &[WEIGH, DRAW]);
    for front_end in [FrontEnd::CommandLine, FrontEnd::Http, FrontEnd::Mcp] {
        let answer = scene.open(front_end, FEED);
        assert!(answer.contains("undelete") && !answer.contains("herring"), "{front_end:?}: {answer}");
    }

    // The app's trash shows a person the text as it is, and so does `--raw`.
    assert!(scene.open(FrontEnd::App, FEED).contains("herring"));
    assert!(scene.home.ok(&["show", &scene.id_of(FEED), "--raw"]).contains("herring"));
}

#[test]
fn whichever_meets_a_damaged_index_heals_it_and_answers() {
    let mut scene = Scene::new();
    // Only the archive is left to heal from.
    fs::remove_dir_all(scene.home.path(".claude")).unwrap();
    for front_end in FRONT_ENDS {
        execute(&scene.home.index(), "UPDATE turns SET work = '{'");

        let found = scene.search(front_end, WALRUS);
        assert_eq!(sorted(&found), sorted(&[FEED, WEIGH, DRAW]), "{front_end:?}");
        assert!(execute(&scene.home.index(), "SELECT id FROM turns WHERE work = '{'").is_empty(), "{front_end:?}");
    }
}
