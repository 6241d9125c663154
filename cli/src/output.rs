//! What the command line prints, and how it exits.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use comfy_table::{ContentArrangement, Table, presets};
use domain::{Refusal, json, text};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::client::Refused;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Pending = 3,
}

/// A mistake in how the command was written, which the argument parser could not see.
#[derive(Debug)]
pub struct Usage(pub String);

impl Output {
    /// Prints the value as JSON, or else what `for_people` makes of it.
    pub fn show<T: Serialize, D: Display>(self, value: &T, for_people: impl FnOnce(&T) -> D) {
        if self.json { print(json::to_string(value)) } else { say(for_people(value)) }
    }

    /// For a change that has no result of its own.
    pub fn done(self, for_people: impl Display) {
        self.show(&serde_json::json!({"ok": true}), |_| for_people);
    }

    pub fn report(self, error: &anyhow::Error) -> Exit {
        let (exit, code) = match error.downcast_ref::<Refusal>() {
            Some(refusal) => (Exit::Failure, refusal.code),
            None if error.is::<Usage>() => (Exit::Usage, "bad_usage"),
            None => (Exit::Failure, "failed"),
        };
        match error.downcast_ref::<Refused>() {
            _ if !self.json => {}
            Some(refused) => print(&refused.body),
            None => print(serde_json::json!({"error": code, "message": format!("{error:#}")})),
        }
        remark(format_args!("error: {error:#}"));
        exit
    }
}

/// A closed pipe, as after `| head`, is no failure.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{text}");
}

/// Other people's text cannot send commands to the terminal.
pub fn say(text: impl Display) {
    print(text::revealed(&text.to_string()));
}

/// For what is not the command's result.
pub fn remark(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{}", text::revealed(&text.to_string()));
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| text::revealed(&cell).into_owned())));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// The word by which the API knows an enum's value.
pub fn word(value: impl Serialize) -> String {
    json::to_string(&value).trim_matches('"').to_owned()
}

/// The value that the API knows by this word.
pub fn parsed<T: DeserializeOwned>(word: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(word.into())
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}
