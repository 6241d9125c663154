//! Text that people write: files, names and notes.

use std::borrow::Cow;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

use crate::Refusal;
use crate::limits::NAME_CHARS;

/// Reads UTF-8, or whatever a byte order mark announces.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Refusal> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(Refusal::invalid("invalid_encoding", "The text is not valid UTF-8. Save it as UTF-8.")),
    }
}

/// Checks and trims a name that is shown to people. The error completes a sentence about that name.
pub fn name(text: &str) -> Result<String, String> {
    let text = text.trim();
    if text.is_empty() || text.chars().count() > NAME_CHARS {
        return Err(format!("must have 1 to {NAME_CHARS} characters"));
    }
    if text.chars().any(char::is_control) {
        return Err("must not hold line breaks or other control characters".into());
    }
    Ok(text.to_owned())
}

/// The `name` field of a request.
pub fn name_field(text: &str) -> Result<String, Refusal> {
    name(text).map_err(|why| Refusal::invalid("invalid_request", format!("`name` {why}.")))
}

/// Refuses a request field that is longer than its limit.
pub fn at_most(field: &str, text: &str, chars: usize) -> Result<(), Refusal> {
    if text.len() > chars && text.chars().nth(chars).is_some() {
        return Err(Refusal::invalid("invalid_request", format!("`{field}` may have at most {chars} characters.")));
    }
    Ok(())
}

/// The form in which two names are compared: neither case, width nor Unicode composition matters.
pub fn folded(text: &str) -> String {
    normalised(text.trim()).to_lowercase()
}

/// The same text however a keyboard or input method composed it.
pub fn normalised(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// Whether a character draws nothing, or changes how its neighbours are drawn, and so could mislead a reader.
pub fn is_hidden(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, Unassigned};
    let blank = matches!(
        c,
        '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}'
    );
    let category = get_general_category(c);
    !matches!(c, '\n' | '\t')
        && (blank
            || matches!(category, Control | Format | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned))
}

/// The text with each hidden character spelt out, as in `⟦U+202E⟧`.
pub fn revealed(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) { shown.push_str(&format!("⟦U+{:04X}⟧", u32::from(c))) } else { shown.push(c) }
    }
    shown.into()
}

/// The first `chars` characters, with an ellipsis if there were more.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
