//! `recall show --grep`: the places in a turn or a session that hold a text.

use std::process::ExitCode;

use anyhow::Result;
use recall_history::{OpenTurn, Passage};
use recall_model::TurnSummary;
use recall_service::Visit;
use recall_store::Resolved;
use serde_json::{Value, json};

use crate::{
    cli::{
        Context,
        out::marked,
        ui::{self, Out, PLAIN, QUIET},
    },
    json,
};

struct Matching {
    turn: TurnSummary,
    passages: Vec<Passage>,
}

pub async fn run(context: &Context, visit: &Visit, resolved: Resolved, sought: &str) -> Result<ExitCode> {
    let ids = match resolved {
        Resolved::Turn(id) => vec![id],
        Resolved::Session(key) => {
            let part = visit.part_of_session(&key).await?;
            let turns = super::show::turns_of(visit, &part).await?;
            turns.into_iter().map(|turn| turn.id).collect()
        }
    };
    let mut found = Vec::new();
    for id in &ids {
        let OpenTurn { summary, content, .. } = visit.open_turn(id).await?;
        let passages = content.grep(sought)?;
        if !passages.is_empty() {
            found.push(Matching { turn: summary, passages });
        }
    }
    if context.json {
        return ui::json_list(&found, as_json);
    }

    if found.is_empty() {
        ui::note("Nothing found.");
    }
    let mut out = Out::paged();
    for Matching { turn, passages } in &found {
        out.turn(turn)?;
        for passage in passages {
            out.line(&[(QUIET, &format!("\n{}", passage.heading()))])?;
            for line in &passage.lines {
                out.line(&marked(line, PLAIN))?;
            }
        }
        out.text("")?;
    }
    out.finish()
}

fn as_json(matching: &Matching) -> Value {
    let passage = |passage: &Passage| {
        let lines: Vec<&str> = passage.lines.iter().map(|line| line.text.as_str()).collect();
        let place = passage.place.as_ref().map(ToString::to_string);
        json!({ "part": passage.part, "place": place, "line": passage.first_line, "text": lines.join("\n") })
    };
    let mut turn = json::turn(&matching.turn);
    turn["passages"] = matching.passages.iter().map(passage).collect();
    turn
}
