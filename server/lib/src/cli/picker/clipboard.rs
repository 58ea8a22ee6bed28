//! Copies a text, also over SSH.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use recall_config::Platform;

pub fn copy(text: &str) -> io::Result<()> {
    // Most terminals take it from this sequence. Apple's does not.
    write!(io::stderr(), "\u{1b}]52;c;{}\u{7}", STANDARD.encode(text))?;
    if Platform::HERE == Platform::MacOs
        && let Ok(mut pbcopy) = Command::new("pbcopy").stdin(Stdio::piped()).spawn()
    {
        pbcopy.stdin.take().map(|mut input| input.write_all(text.as_bytes())).transpose()?;
        pbcopy.wait()?;
    }
    Ok(())
}
