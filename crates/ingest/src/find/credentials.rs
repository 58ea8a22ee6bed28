//! Likely credentials anywhere in the history.

use std::{collections::HashMap, io};

use recall_model::{Filter, Segment, TurnId, text::head};
use recall_secrets::Redactor;
use recall_store::{Result, Store, TurnSource};

use crate::{parallel, read::from_archive};

#[derive(Clone, Debug)]
pub struct Credential {
    pub kind: &'static str,
    pub value: String,
    /// Newest first.
    pub turns: Vec<TurnId>,
}

impl Credential {
    /// Lets a person name it without seeing it.
    pub fn id(&self) -> String {
        blake3::hash(self.value.as_bytes()).to_hex()[..6].to_owned()
    }

    /// Enough to recognise a long one by, and nothing of a short one.
    pub fn masked(&self) -> String {
        let length = self.value.chars().count();
        format!("{}… ({length} characters)", head(&self.value, if length >= 20 { 4 } else { 0 }))
    }
}

/// In the turns that pass `filter`, deleted or not. Most recently seen first.
pub async fn credentials(store: &Store, _redactor: Redactor, filter: &Filter) -> Result<Vec<Credential>> {
    let mut turns = store.sources(&Filter { deleted: false, ..filter.clone() }).await?;
    turns.extend(store.sources(&Filter { deleted: true, ..filter.clone() }).await?);
    let mut outside_archive = HashMap::new();
    for turn in turns.iter().filter(|turn| turn.file.is_none()) {
        outside_archive.insert(turn.id.clone(), store.older_response(&turn.id).await?);
    }
    let archive = store.archive.clone();
    let search = move || {
        let find = |(place, turn): &(usize, &TurnSource)| {
            let content = from_archive(&archive, turn, None)?;
            let segments = Segment::walk(outside_archive.get(&turn.id).unwrap_or(&content.segments));
            let texts = segments
                .filter(|segment| segment.kind != recall_model::SegmentKind::Image)
                .map(|segment| &segment.body);
            let secrets = texts.chain([&content.prompt]).flat_map(|text| {
                recall_secrets::find(text.as_bytes())
                    .into_iter()
                    .map(|secret| (secret.kind.title(), secret.value(text.as_bytes())))
            });
            io::Result::Ok((*place, secrets.collect::<Vec<_>>()))
        };
        let mut found = parallel::map(&turns.iter().enumerate().collect::<Vec<_>>(), find)
            .into_iter()
            .collect::<io::Result<Vec<_>>>()?;
        found.sort();
        let (mut all, mut places) = (Vec::<Credential>::new(), HashMap::new());
        for (turn, (kind, value)) in
            found.into_iter().flat_map(|(turn, secrets)| secrets.into_iter().map(move |secret| (turn, secret)))
        {
            let place = *places.entry(value.clone()).or_insert_with(|| {
                all.push(Credential { kind, value, turns: Vec::new() });
                all.len() - 1
            });
            if all[place].turns.last() != Some(&turns[turn].id) {
                all[place].turns.push(turns[turn].id.clone());
            }
        }
        io::Result::Ok(all)
    };
    Ok(parallel::blocking(search).await??)
}
