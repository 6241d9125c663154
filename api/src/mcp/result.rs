//! A tool's result: the REST body as JSON text, cut down to what a model can read.

use commands::{CallResult, Succeeded};
use domain::{Refusal, json, text};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::reply::ErrorBody;

/// A call's result that is longer than this becomes a preview.
const CALL_CHARS: usize = 40_000;
/// Even with every character escaped, a preview stays well within `RESULT_CHARS`.
const PREVIEW_CHARS: usize = 20_000;
const RESULT_CHARS: usize = 60_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    content: [Text; 1],
    is_error: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct Text {
    text: String,
}

#[derive(Serialize)]
struct Preview {
    #[serde(flatten)]
    call: Succeeded,
    data_truncated: bool,
    data_bytes: usize,
    hint: &'static str,
}

impl ToolResult {
    pub fn of(body: &impl Serialize) -> Self {
        Self::new(json::to_string(body), false)
    }

    pub fn refused(refusal: &Refusal) -> Self {
        Self::new(json::to_string(&ErrorBody::from(refusal)), true)
    }

    /// A pending approval is not an error: the model has something to do.
    pub fn of_call(result: CallResult) -> Self {
        match result {
            CallResult::Succeeded(call) => Self::new(within_bounds(call), false),
            CallResult::Pending(pending) => Self::of(&pending),
            CallResult::Denied(_) | CallResult::Failed(_) => Self::new(json::to_string(&result), true),
        }
    }

    fn new(mut text: String, is_error: bool) -> Self {
        if text.len() > RESULT_CHARS
            && let Some((end, _)) = text.char_indices().nth(RESULT_CHARS)
        {
            text.replace_range(end.., &format!("…[truncated at {RESULT_CHARS} chars]"));
        }
        Self { content: [Text { text }], is_error }
    }
}

fn within_bounds(mut call: Succeeded) -> String {
    let parts = || [Some(&call.data), call.output.as_ref()].into_iter().flatten().map(|part| part.get());
    if parts().map(str::len).sum::<usize>() <= CALL_CHARS || parts().flat_map(str::chars).nth(CALL_CHARS).is_none() {
        return json::to_string(&call);
    }
    let payload = call.output.take().unwrap_or_else(|| std::mem::take(&mut call.data));
    let start = json::to_string(&text::shortened(payload.get(), PREVIEW_CHARS));
    call.data = RawValue::from_string(start).unwrap_or_default();
    let hint = "The call ran. `data` is only the start of its result, as text. For a read, call again with a filter or a smaller page.";
    json::to_string(&Preview { call, data_truncated: true, data_bytes: payload.get().len(), hint })
}
