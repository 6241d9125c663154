//! The limits that users can run into. `docs/limits.md` lists them.

/// The body of a call, over REST or MCP.
pub const CALL_BYTES: usize = 8 << 20;
/// The body of any other request, a manifest included.
pub const REQUEST_BYTES: usize = 1 << 20;
/// How deeply arrays and objects may nest in a request.
pub const JSON_DEPTH: usize = 64;
/// An upstream's reply, or an API description.
pub const REPLY_BYTES: usize = 64 << 20;
/// The arguments that a call keeps in the log unless it is held. Larger ones leave a digest.
pub const KEPT_ARGUMENT_BYTES: usize = 64 << 10;
/// The URL of an upstream request.
pub const URL_BYTES: usize = 32 << 10;
/// A stored credential.
pub const CREDENTIAL_BYTES: usize = 16 << 10;
/// A label, display name or token name.
pub const NAME_CHARS: usize = 120;
/// The connector, action or account that a call names.
pub const SELECTOR_CHARS: usize = 256;
/// An agent's explanation of a held call, or an approver's note.
pub const NOTE_CHARS: usize = 8000;
/// The people, groups and agents that one request shares an account with.
pub const AUDIENCE: usize = 1000;
/// Connectors in one manifest.
pub const CONNECTORS: usize = 1000;
/// The text of a `when` condition.
pub const CONDITION_BYTES: usize = 16 << 10;
/// How deeply a `when` condition may nest.
pub const CONDITION_DEPTH: u16 = 24;
/// Loop iterations in one evaluation of a `when` condition.
pub const CONDITION_ITERATIONS: u64 = 100_000;
