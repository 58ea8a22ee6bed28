//! `recall verify`: checks the databases and every archived byte.

use std::process::ExitCode;

use anyhow::Result;
use recall_history::Verification;
use recall_model::text::size;

use crate::cli::{
    Context,
    ui::{self, BAD, Out, PLAIN, count},
};

pub async fn run(context: &Context) -> Result<ExitCode> {
    let found = recall_history::verify(&context.locations).await?;
    if context.json {
        ui::json(&found)?;
    } else {
        print(&found)?;
    }
    Ok(ui::exit_code(found.damage.is_empty()))
}

fn print(found: &Verification) -> Result<ExitCode> {
    let mut out = Out::new();
    for damage in &found.damage {
        out.line(&[(BAD, &damage.path), (PLAIN, &format!(": {}\n  {}", damage.message, damage.fix))])?;
    }

    let files = count(found.files, "archived file");
    let verdict = if found.damage.is_empty() {
        "All checks passed.".to_owned()
    } else {
        format!("Found {}.", count(found.damage.len(), "problem"))
    };
    out.text(&format!("Checked both databases, and {} in {files}. {verdict}", size(found.bytes)))?;
    out.finish()
}
