//! The audit feed: one organisation's events, oldest first, filtered and described as they are read.

mod describe;
mod record;

use std::collections::HashMap;

use describe::{ACTIVITY_CODES, Description, Subject};
use domain::call::{CallEvent, Facts, PendingCall};
use domain::connector::Provider;
use domain::policy::Glob;
use domain::{Event, ExecutionId, OrganisationId, Position, ProjectId, Recorded, Refusal, Stamp, Time};
pub use record::Record;
use record::{Actor, Context, Heading, Outbound, Target, Thing};
use serde::{Deserialize, Serialize};
use store::{Log, Rows};
use utoipa::{IntoParams, ToSchema};

use crate::{Live, Names};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

/// An unknown filter is refused, since ignoring it would pass for an answer.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// The `next_cursor` of the page before, or the `position` of any record.
    pub cursor: Option<String>,
    /// From 1 to 1,000; 100 if left out.
    pub limit: Option<usize>,
    pub project_id: Option<ProjectId>,
    /// A glob over `event.code`.
    #[param(value_type = Option<String>)]
    pub code: Option<Glob>,
    /// A user's id or email address, or `system`.
    pub actor: Option<String>,
    /// A connector's slug or id.
    pub connector: Option<String>,
    /// Included.
    pub from: Option<Time>,
    /// Not included.
    pub to: Option<Time>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = AuditPage)]
pub struct Page {
    pub events: Vec<Record>,
    /// Null when the page reached the end of the log.
    pub next_cursor: Option<String>,
}

/// The event that opened a call's stream. Later events of the stream do not repeat it.
struct Opening {
    facts: Facts,
    stamp: Stamp,
}

/// Reads up to `head`, which `live` must have caught up with.
pub async fn page(
    log: &Log,
    live: &Live,
    organisation: OrganisationId,
    filter: &Filter,
    head: Position,
) -> Result<Page, Refusal> {
    let limit = Some(filter.limit.unwrap_or(DEFAULT_LIMIT)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    let limit =
        limit.ok_or_else(|| Refusal::invalid("invalid_request", format!("`limit` must be from 1 to {MAX_LIMIT}.")))?;
    let after = filter.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map_or(Some(0), |cursor| {
        cursor.parse::<Position>().ok().filter(|position| (0..Position::MAX).contains(position))
    });
    let mut after = after.ok_or_else(|| {
        Refusal::invalid("invalid_cursor", "`cursor` must be a `next_cursor` or a record's `position`.")
    })?;
    let rows = if ACTIVITY_CODES.iter().any(|code| filter.admits_code(code)) { Rows::All } else { Rows::Control };
    let (mut events, mut openings) = (Vec::new(), HashMap::new());
    loop {
        let page = log.read(rows, after, head).await?;
        if page.is_empty() {
            return Ok(Page { events, next_cursor: None });
        }
        for recorded in page {
            after = recorded.position;
            let opening = opening(log, &recorded, &mut openings).await?;
            events.extend(filter.record(organisation, &recorded, opening.as_ref(), &live.read().names));
            if events.len() == limit {
                return Ok(Page { events, next_cursor: Some(after.to_string()) });
            }
            if let (Event::Call(id, event), Some(opening)) = (&recorded.event, opening)
                && matches!(**event, CallEvent::Started { .. } | CallEvent::Held { .. } | CallEvent::Approved(_))
            {
                openings.insert(*id, opening);
            }
        }
    }
}

/// It is usually a few events back, and kept in `open` until the call's next event.
async fn opening(
    log: &Log,
    recorded: &Recorded,
    open: &mut HashMap<ExecutionId, Opening>,
) -> Result<Option<Opening>, Refusal> {
    let Event::Call(id, event) = &recorded.event else { return Ok(None) };
    let kept = open.remove(id);
    if let Some(facts) = event.facts() {
        return Ok(Some(Opening { facts: facts.without_arguments(), stamp: recorded.stamp }));
    }
    if kept.is_some() {
        return Ok(kept);
    }
    let (call, stamp) = log.load_with_stamp::<PendingCall>(*id).await?;
    Ok(call.state.facts.zip(stamp).map(|(facts, stamp)| Opening { facts: facts.without_arguments(), stamp }))
}

impl Filter {
    fn admits_code(&self, code: &str) -> bool {
        self.code.as_ref().is_none_or(|glob| glob.matches(code))
    }

    fn record(
        &self,
        organisation: OrganisationId,
        recorded: &Recorded,
        opening: Option<&Opening>,
        names: &Names,
    ) -> Option<Record> {
        let Recorded { position, sequence, stamp, event } = recorded;
        let facts = opening.map(|opening| &opening.facts);
        let Description { code, subject, connection, change, extra } = Description::of(event, facts, names)?;
        let call = if let Event::Call(id, event) = event { Some((*id, &**event)) } else { None };
        // An outcome is the caller's own call coming to its end.
        let by = opening
            .filter(|_| matches!(call, Some((_, CallEvent::Finished(_)))))
            .map_or(stamp, |opening| &opening.stamp);
        let email = by.user.and_then(|user| names.users.get(&user));
        let project = subject.project(names);
        let connector = if let Subject::Connector(id) = subject {
            names.connectors.get(&id).map(|names| (id, names))
        } else {
            None
        };

        let is_actor = |wanted: &String| match by.user {
            Some(user) => {
                wanted.parse() == Ok(user) || email.is_some_and(|email| email.to_string() == wanted.to_lowercase())
            }
            None => wanted == "system",
        };
        let is_connector = |wanted: &String| {
            facts.is_some_and(|facts| facts.slug == *wanted)
                || connector.is_some_and(|(id, names)| names.slug == *wanted || wanted.parse() == Ok(id))
        };
        let admitted = self.admits_code(code)
            && subject.concerns(organisation, *position, names)
            && self.project_id.is_none_or(|wanted| project == Some(wanted))
            && self.from.is_none_or(|from| from <= stamp.at)
            && self.to.is_none_or(|to| stamp.at < to)
            && self.actor.as_ref().is_none_or(is_actor)
            && self.connector.as_ref().is_none_or(is_connector);
        if !admitted {
            return None;
        }

        let outbound = connector.zip(facts).filter(|_| matches!(call, Some((_, CallEvent::Started { .. })))).map(
            |((_, names), facts)| {
                let kind = if names.provider == Provider::Mcp { "mcp_server" } else { "connector_api" };
                Outbound {
                    targets: vec![Target {
                        thing: Thing::new(kind, &names.origin, names.name_at(*position)),
                        tool: facts.action.clone(),
                    }],
                }
            },
        );
        let connection =
            connection.and_then(|id| Some(Thing::new("connection", id, names.connections.get(&id)?.label.as_str())));
        let decided = call.and_then(|(_, event)| event.facts());
        Some(Record {
            position: *position,
            event: Heading { id: format!("{}.{sequence}", event.stream()), code, time: stamp.at },
            actor: by.user.map_or(Actor::System, |uid| Actor::User {
                uid,
                email_addr: email.cloned(),
                credential_kind: by.via,
                credential_uid: by.token,
            }),
            scope: thing(project.map_or(Subject::Organisation(organisation), Subject::Project), *position, names),
            resource: thing(subject, *position, names).into(),
            context: Context {
                execution_id: call.map(|(id, _)| id),
                connection,
                policy: decided.and_then(|facts| facts.basis),
            },
            outbound,
            change,
            extra,
        })
    }
}

fn thing(subject: Subject<'_>, position: Position, names: &Names) -> Thing {
    match subject {
        Subject::Organisation(id) => {
            Thing::new("organisation", id, names.organisations.get(&id).map_or("", String::as_str))
        }
        Subject::Member(_, id) | Subject::User(id) => {
            Thing::new("user", id, names.users.get(&id).map(ToString::to_string).unwrap_or_default())
        }
        Subject::Token { id, name, .. } => Thing::new("token", id, name),
        Subject::Project(id) => Thing::new("workspace", id, names.projects.get(&id).map_or("", |(_, name)| name)),
        Subject::Connector(id) => {
            Thing::new("agent_connector", id, names.connectors.get(&id).map_or("", |names| names.name_at(position)))
        }
    }
}
