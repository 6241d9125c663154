//! `when` conditions, in CEL.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use cel::objects::{Key, Map};
use cel::{Context, Env, IdedExpr, ParseErrors, RuntimeOptions};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Subject;
use crate::ConnectionId;
use crate::access::{Actor, CredentialKind};
use crate::connection::OwnerType;
use crate::identity::Email;
use crate::json::Object;
use crate::limits::{CONDITION_BYTES, CONDITION_DEPTH, CONDITION_ITERATIONS};

const VARIABLES: [&str; 4] = ["args", "risk", "account", "caller"];
const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(CONDITION_ITERATIONS));
    // Declaring the string functions twice is the only way for this to fail.
    let _ = env.add_library(cel::extensions::Strings::default());
    Arc::new(env)
});

/// Compiled on first use when read from the log, so that superseded manifests cost nothing at start-up.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Condition {
    source: String,
    #[serde(skip)]
    program: Arc<OnceLock<Option<IdedExpr>>>,
}

pub struct AccountVariable<'a> {
    pub id: ConnectionId,
    pub label: &'a str,
    pub owner_type: OwnerType,
}

pub struct CallerVariable<'a> {
    /// For a session, whoever started it.
    pub actor: Actor,
    pub email: Option<&'a Email>,
    pub agent: Option<&'a str>,
    pub credential_kind: CredentialKind,
}

impl Condition {
    /// Refuses bad syntax, and names that could never be evaluated.
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > CONDITION_BYTES {
            return Err(format!("is longer than {CONDITION_BYTES} bytes"));
        }
        let program = parse(source).map_err(|failure| match failure.errors.first() {
            Some(first) => format!("is not valid CEL: {}", first.msg),
            None => "is not valid CEL".to_owned(),
        })?;
        let references = program.references();
        let unknown_variable = |name: &&str| !VARIABLES.contains(name) && !TYPE_NAMES.contains(name);
        if let Some(name) = references.variables().into_iter().filter(unknown_variable).min() {
            return Err(format!("uses `{name}`, but the variables are {}", VARIABLES.join(", ")));
        }
        let unknown_function = |name: &&str| name.starts_with(char::is_alphabetic) && ENV.function(name).is_none();
        if let Some(name) = references.functions().into_iter().filter(unknown_function).min() {
            return Err(format!("calls `{name}`, which is not a CEL function"));
        }
        Ok(Self { source: source.to_owned(), program: Arc::new(Some(program).into()) })
    }

    /// None if it fails, runs out of iterations or yields anything but a boolean.
    pub(super) fn holds(&self, variables: &Context<'_, '_>) -> Option<bool> {
        match variables.resolve(self.program.get_or_init(|| parse(&self.source).ok()).as_ref()?) {
            Ok(cel::Value::Bool(holds)) => Some(holds),
            _ => None,
        }
    }
}

/// Parsing and evaluation both recurse, on a worker's small stack.
fn parse(source: &str) -> Result<IdedExpr, ParseErrors> {
    ENV.parser().max_recursion_depth(CONDITION_DEPTH).parse(source)
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

pub(super) fn variables(subject: &Subject<'_>) -> Context<'static, 'static> {
    let (caller, mut context) = (&subject.caller, Context::with_env(ENV.clone()));
    let account = subject.account.as_ref().map_or(cel::Value::Null, |account| {
        record([("id", &account.id.to_string()), ("label", account.label), ("owner_type", account.owner_type.into())])
    });
    let caller = record([
        ("type", if caller.agent.is_some() { "agent" } else { caller.actor.into() }),
        ("id", &caller.actor.uuid().to_string()),
        ("email", caller.email.map_or("", Email::as_str)),
        ("agent", caller.agent.unwrap_or_default()),
        ("credential_kind", caller.credential_kind.into()),
    ]);
    context.add_variable_from_value("args", object(subject.args));
    context.add_variable_from_value("risk", <&str>::from(subject.risk));
    context.add_variable_from_value("account", account);
    context.add_variable_from_value("caller", caller);
    context
}

fn record<const N: usize>(fields: [(&str, &str); N]) -> cel::Value {
    map(fields.into_iter().map(|(name, text)| (name, text.into())))
}

fn object(object: &Object) -> cel::Value {
    map(object.iter().map(|(name, field)| (name.as_str(), value(field))))
}

fn map<'a>(entries: impl Iterator<Item = (&'a str, cel::Value)>) -> cel::Value {
    let entries: HashMap<_, _> = entries.map(|(name, value)| (Key::String(name.to_owned().into()), value)).collect();
    cel::Value::Map(Map { map: entries.into() })
}

fn value(json: &Value) -> cel::Value {
    match json {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(signed), _) => cel::Value::Int(signed),
            (_, Some(unsigned)) => cel::Value::UInt(unsigned),
            // Rust reads a number beyond the range of doubles as the infinity of its sign, which compares rightly.
            _ => number.as_str().parse().map_or(cel::Value::Null, cel::Value::Float),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(value).collect())),
        Value::Object(fields) => object(fields),
    }
}
