//! Writes what files hold besides their turns: states, accounts, transcripts, titles and sightings.

use std::collections::BTreeMap;

use recall_archive::FileKey;
use recall_model::{SessionKey, TurnId};
use recall_secrets::telling_values;
use sqlx::SqliteConnection;

use super::{
    FileRow, SessionSecret, SessionTitle, Sighting, SightingSource, TranscriptRow, checkpoints,
    output::{self, Owner},
    responses::{self, Report},
    session_number,
    text::compress,
    turns::remove_turns,
    write::{unsettle, write_folders, write_secrets},
};
use crate::{
    Result,
    sql::{self, Values, insert, upsert},
};

const INSERT_TRANSCRIPTS: &str = "
    INSERT OR REPLACE INTO transcripts (
        file, session, agent, subagent_id, cwd, remote, first_at, last_at, title, title_is_custom, forked_from,
        is_continuation, undoes_from, rewound, changed_files, tokens, work, words)";

/// A transcript, with the id of its file.
struct FileTranscript<'a> {
    file: i64,
    transcript: &'a TranscriptRow,
}

/// A title that one file gives a session.
struct ListedTitle<'a> {
    file: &'a FileKey,
    session: &'a SessionKey,
    title: &'a str,
}

pub(super) async fn write_files(db: &mut SqliteConnection, files: &mut [FileRow]) -> Result<()> {
    write_outputs(db, files).await?;
    let files = &*files;
    write_states(db, files).await?;
    checkpoints::write(db, files).await?;
    write_accounts(db, files).await?;
    write_transcripts(db, files).await?;
    for file in files {
        remove_vanished_turns(db, file).await?;
    }
    write_titles(db, files).await?;
    write_sightings(db, files.iter().flat_map(|file| &file.sightings).collect()).await
}

/// They are taken out of `files`. A file that is there twice has its later one.
async fn write_outputs(db: &mut SqliteConnection, files: &mut [FileRow]) -> Result<()> {
    let by_file: BTreeMap<i64, _> =
        files.iter_mut().filter_map(|file| Some((file.key.id(), file.output.take()?))).collect();
    if by_file.is_empty() {
        return Ok(());
    }
    output::remove_of_files(db, &Vec::from_iter(by_file.keys().copied())).await?;
    output::write(db, by_file.into_iter().map(|(id, output)| (Owner::File { id }, output)).collect()).await
}

async fn write_states(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    insert(db, "INSERT OR REPLACE INTO files", files, |mut row, FileRow { key, state, .. }| {
        // Of an excluded file, not even the name is kept.
        let name = if state.stored_size == 0 { "" } else { key.as_str() };
        row.push_bind(key.id())
            .push_bind(name)
            .push_bind(state.source_size)
            .push_bind(state.source_modified)
            .push_bind(state.length)
            .push_bind(state.stored_size);
    })
    .await
}

async fn write_accounts(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    let mut accounts = Vec::new();
    for file in files {
        if let Some(account) = &file.account {
            accounts.push((file.key.id(), account));
        }
    }
    insert(db, "INSERT OR REPLACE INTO accounts", accounts, |mut row, (file, account)| {
        row.push_bind(file).push_bind(sql::json(account));
    })
    .await
}

async fn write_transcripts(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    let mut found = Vec::new();
    for file in files {
        if let Some(transcript) = &file.transcript {
            found.push(FileTranscript { file: file.key.id(), transcript });
        }
    }

    // A file may have belonged to another session before, so both are settled again.
    let file_ids: Vec<_> = found.iter().map(|one| one.file).collect();
    let unsettle_former = sqlx::query(
        "UPDATE sessions SET unsettled = 1
         WHERE id IN (SELECT session FROM transcripts WHERE file IN (SELECT value FROM json_each(?)))",
    );
    unsettle_former.bind(sql::json(&file_ids)).execute(&mut *db).await?;
    unsettle(db, found.iter().map(|one| &one.transcript.session).collect()).await?;

    write_folders(db, found.iter().map(|one| (&one.transcript.cwd, &one.transcript.session)).collect()).await?;
    responses::queue(db, reports_of(&found)).await?;
    insert(db, INSERT_TRANSCRIPTS, found, |row, one| bind_transcript(row, one.file, one.transcript)).await
}

fn reports_of<'a>(transcripts: &[FileTranscript<'a>]) -> Vec<Report<'a>> {
    let mut reports = Vec::new();
    for &FileTranscript { file, transcript } in transcripts {
        for response in &transcript.responses {
            reports.push(Report { turn: None, file: Some(file), response });
        }
    }
    reports
}

/// In the order of [`INSERT_TRANSCRIPTS`].
fn bind_transcript(mut row: Values<'_>, file: i64, transcript: &TranscriptRow) {
    let words = transcript.words.as_ref().map(|words| compress(words.as_bytes()));
    row.push_bind(file)
        .push_bind(session_number(&transcript.session))
        .push_bind(transcript.session.agent.key())
        .push_bind(&transcript.subagent_id)
        .push_bind(&transcript.cwd)
        .push_bind(&transcript.remote)
        .push_bind(transcript.first_at)
        .push_bind(transcript.last_at)
        .push_bind(&transcript.title)
        .push_bind(transcript.title_is_custom)
        .push_bind(&transcript.forked_from)
        .push_bind(transcript.is_continuation)
        .push_bind(transcript.undoes_from)
        .push_bind(sql::json(&transcript.rewound))
        .push_bind(sql::json(&transcript.changed_files))
        .push_bind(sql::json(&transcript.tokens))
        .push_bind(sql::json(&transcript.work))
        .push_bind(words);
}

async fn remove_vanished_turns(db: &mut SqliteConnection, file: &FileRow) -> Result<()> {
    if file.vanished.is_empty() {
        return Ok(());
    }
    // Another file in this batch may have taken one over.
    let still_its_own =
        sqlx::query_scalar("SELECT key FROM turns WHERE file = ? AND key IN (SELECT value FROM json_each(?))");
    let keys: Vec<String> =
        still_its_own.bind(file.key.id()).bind(sql::json(&file.vanished)).fetch_all(&mut *db).await?;

    let keys: Vec<_> = keys.into_iter().map(TurnId::stored).collect();
    remove_turns(db, &keys.iter().collect::<Vec<_>>()).await
}

async fn write_titles(db: &mut SqliteConnection, files: &[FileRow]) -> Result<()> {
    let mut titles = Vec::new();
    for file in files {
        for SessionTitle { session, title } in &file.titles {
            titles.push(ListedTitle { file: &file.key, session, title });
        }
    }
    unsettle(db, titles.iter().map(|listed| listed.session).collect()).await?;

    let latest_wins = "
        ON CONFLICT DO UPDATE
        SET (title, file_key, generation) = (excluded.title, excluded.file_key, excluded.generation)
        WHERE (excluded.generation, excluded.file_key) >= (generation, file_key)";
    upsert(db, "INSERT INTO titles", latest_wins, titles, |mut row, listed| {
        // A file with no generation ranks above all that have one.
        let generation = listed.file.generation().unwrap_or(u32::MAX);
        row.push_bind(session_number(listed.session))
            .push_bind(listed.title)
            .push_bind(listed.file.as_str())
            .push_bind(generation);
    })
    .await
}

pub(super) async fn write_sightings(db: &mut SqliteConnection, sightings: Vec<&Sighting>) -> Result<()> {
    unsettle(db, sightings.iter().map(|sighting| &sighting.session).collect()).await?;
    write_secrets_of(db, &sightings).await?;

    let into = "
        INSERT OR IGNORE INTO sightings
            (id, source, session, is_stray, agent, machine, at, prompt_id, cwd, text, same_as)";
    insert(db, into, sightings, |mut row, sighting| {
        let Sighting { source, session, is_stray, machine, prompt, same_as } = sighting;
        row.push_bind(prompt.id.as_str())
            .push_bind(source.key())
            .push_bind(session_number(session))
            .push_bind(is_stray)
            .push_bind(session.agent.key())
            .push_bind(machine)
            .push_bind(prompt.at)
            .push_bind(&prompt.prompt_id)
            .push_bind(&prompt.cwd)
            .push_bind(&prompt.text)
            .push_bind(same_as.as_ref().map(TurnId::as_str));
    })
    .await
}

/// The secrets in their prompts, and in the responses that the library keeps for them.
async fn write_secrets_of(db: &mut SqliteConnection, sightings: &[&Sighting]) -> Result<()> {
    let mut secrets = Vec::new();
    for sighting in sightings {
        let mut values = telling_values(sighting.prompt.text.as_bytes());
        let may_have_response =
            matches!(sighting.source, SightingSource::Rescued | SightingSource::OlderHook | SightingSource::OlderCopy);
        if may_have_response {
            values.extend(secrets_in_kept_response(db, &sighting.prompt.id).await?);
        }
        for value in values {
            secrets.push(SessionSecret { session: sighting.session.clone(), value });
        }
    }
    write_secrets(db, secrets).await
}

async fn secrets_in_kept_response(db: &mut SqliteConnection, id: &TurnId) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("SELECT response FROM library.prompts WHERE id = ? AND response IS NOT NULL");
    let response: Option<String> = query.bind(id.as_str()).fetch_optional(db).await?;
    Ok(telling_values(response.unwrap_or_default().as_bytes()))
}
