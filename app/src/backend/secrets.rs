//! The likely credentials in the history, and what erasing one would do.

use recall_history::{Credential, content, credentials};
use recall_model::{Filter, text::printable};
use recall_secrets::REDACTED;
use recall_service::{ForgetRequest, Subject};
use recall_store::{Error, Result};

use super::{Request, display::short_line};
use crate::page_data::settings::{ErasurePreview, SecretView};

const LINES_AROUND: usize = 2;
const LINE_CHARS: usize = 160;

impl Request {
    pub async fn secrets(&self) -> Result<Vec<SecretView>> {
        let found = credentials(self.visit(), &Filter::default()).await?;
        let mut views = Vec::new();
        for secret in &found {
            views.push(self.secret_view(secret, self.lines_around(secret, 0).await?.concat()));
        }
        Ok(views)
    }

    fn secret_view(&self, secret: &Credential, line: String) -> SecretView {
        let places = match secret.turns.len() {
            0 => self.language.t("secrets.in_no_turn"),
            count => self.language.count("secrets.in_turns", count),
        };
        let length = self.language.count("audit.chars", secret.value.chars().count());
        SecretView {
            id: secret.id(),
            line,
            kind: secret.kind.to_owned(),
            masked: printable(&format!("{}…", secret.start())).into_owned(),
            facts: format!("{length} · {places}"),
            latest_turn: secret.turns.first().map(ToString::to_string),
        }
    }

    pub async fn preview_erasure(&self, id: &str) -> Result<ErasurePreview> {
        let found = credentials(self.visit(), &Filter::default()).await?;
        let Some(secret) = found.into_iter().find(|secret| secret.id() == id) else {
            return Err(Error::refused("that secret is no longer in the history", "Look for secrets again."));
        };
        let request = ForgetRequest { subject: Some(Subject::Text(secret.value.clone())), ..ForgetRequest::default() };
        let plan = self.visit().service().plan_forget(request).await?;

        let files = plan.erasure.as_ref().map_or(0, |erasure| erasure.archived_files);
        let mut effects = vec![self.language.count("secrets.effect", files)];
        if plan.is_synced {
            effects.push(self.language.t("secrets.effect_synced"));
        }
        Ok(ErasurePreview { lines: self.lines_around(&secret, LINES_AROUND).await?, effects })
    }

    /// It is found in the text as it was written, and shown from the redacted one.
    async fn lines_around(&self, secret: &Credential, reach: usize) -> Result<Vec<String>> {
        let Some(turn) = secret.turns.first() else { return Ok(Vec::new()) };
        let written = content(self.visit(), turn).await?;
        let Some(text) = written.first_text_holding(&secret.value) else { return Ok(Vec::new()) };

        let veil = self.visit().redacted()?.source(turn).await?.veil;
        let start = text.find(&secret.value).unwrap_or(0);
        let position = veil.shown(text[..start].to_owned()).matches('\n').count();
        let shown = veil.shown(text.replace(&secret.value, REDACTED));
        let lines: Vec<&str> = shown.lines().collect();
        let around = lines.iter().take(position + reach + 1).skip(position.saturating_sub(reach));
        Ok(around.map(|line| short_line(from_near_secret(line), LINE_CHARS)).collect())
    }
}

fn from_near_secret(line: &str) -> &str {
    let secret = line.find(REDACTED).unwrap_or(0);
    &line[line.floor_char_boundary(secret.saturating_sub(LINE_CHARS / 2))..]
}
