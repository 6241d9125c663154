//! What the command line reads: files, standard input and prompts. Secrets are never arguments.

use std::io::{IsTerminal, Read, Write, stdin};
use std::path::Path;

use anyhow::{Context, Result};
use domain::text;
use secrecy::SecretString;

/// `-` is standard input.
pub fn file(path: &Path) -> Result<Vec<u8>> {
    if path != Path::new("-") {
        return std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    }
    let mut bytes = Vec::new();
    stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    Ok(bytes)
}

pub fn text_file(path: &Path) -> Result<String> {
    Ok(text::decode(&file(path)?).with_context(|| format!("cannot read {}", path.display()))?.into_owned())
}

/// Asks without echo on a terminal, and otherwise takes standard input less its final line break.
pub fn secret(prompt: &str) -> Result<SecretString> {
    if stdin().is_terminal() {
        return Ok(rpassword::prompt_password(format!("{prompt}: "))?.into());
    }
    Ok(text_file(Path::new("-"))?.trim_end_matches(['\r', '\n']).into())
}

/// None if there is no terminal to ask on.
pub fn ask(prompt: &str) -> Result<Option<String>> {
    if !stdin().is_terminal() {
        return Ok(None);
    }
    write!(std::io::stderr(), "{prompt}: ")?;
    let mut line = String::new();
    stdin().read_line(&mut line)?;
    Ok(Some(line.trim().to_owned()))
}
