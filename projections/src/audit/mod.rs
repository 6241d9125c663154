//! The audit feed: one organisation's events, oldest first, filtered and described as they are read.

mod background;
mod describe;
mod record;
mod subject;

use background::{Background, Setting};
use describe::{ACTIVITY_CODES, Description};
use domain::assignment::Principal;
use domain::call::CallEvent;
use domain::connector::Provider;
use domain::policy::Glob;
use domain::{Event, OrganisationId, Position, ProjectId, Recorded, Refusal, SessionId, Time, text};
pub use record::Record;
use record::{Actor, AiAgent, Context, Grant, Heading, Outbound, Reference, Target, Thing};
use serde::{Deserialize, Serialize};
use store::{Log, Rows};
use subject::Subject;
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
    /// An id, email address or name, or `system`. An agent's records also belong to whoever started it.
    pub actor: Option<String>,
    /// A connector's slug or id.
    pub connector: Option<String>,
    pub session_id: Option<SessionId>,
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
    let position = |cursor: &str| cursor.parse().ok().filter(|position| (0..Position::MAX).contains(position));
    let after = filter.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map_or(Some(0), position);
    let mut after = after.ok_or_else(|| {
        Refusal::invalid("invalid_cursor", "`cursor` must be a `next_cursor` or a record's `position`.")
    })?;
    let rows = if ACTIVITY_CODES.iter().any(|code| filter.admits_code(code)) { Rows::All } else { Rows::Control };
    let (mut events, mut background) = (Vec::new(), Background::default());
    loop {
        let page = log.read(rows, after, head).await?;
        if page.is_empty() {
            return Ok(Page { events, next_cursor: None });
        }
        for recorded in page {
            after = recorded.position;
            let setting = background.of(log, &recorded).await?;
            events.extend(filter.record(organisation, &recorded, setting, &live.read().names));
            if events.len() == limit {
                return Ok(Page { events, next_cursor: Some(after.to_string()) });
            }
        }
    }
}

impl Filter {
    fn admits_code(&self, code: &str) -> bool {
        self.code.as_ref().is_none_or(|glob| glob.matches(code))
    }

    fn record(
        &self,
        organisation: OrganisationId,
        recorded: &Recorded,
        Setting { facts, by, session }: Setting<'_>,
        names: &Names,
    ) -> Option<Record> {
        let Recorded { position, sequence, stamp, event } = recorded;
        let Description { code, subject, connection, target, grant, change, extra } =
            Description::of(recorded, facts, session, names)?;
        let actor = by.actor().map(|actor| actor.principal());
        let agent = session.filter(|_| by.session.is_some()).map(|(_, terms)| Principal::Agent(terms.agent.clone()));
        let project = subject.project(names);
        let connector = if let Subject::Connector(id) = subject {
            names.connectors.get(&id).map(|names| (id, names))
        } else {
            None
        };

        let is_actor = |wanted: &String| {
            let mut acting = actor.iter().chain(&agent).peekable();
            acting.peek().is_none() && wanted == "system"
                || acting.any(|who| who.id() == *wanted || text::folded(names.of(who)) == text::folded(wanted))
        };
        let is_connector = |wanted: &String| {
            facts.is_some_and(|facts| facts.slug == *wanted)
                || connector.is_some_and(|(id, names)| names.slug == *wanted || wanted.parse() == Ok(id))
        };
        let admitted = self.admits_code(code)
            && subject.concerns(organisation, *position, names)
            && self.project_id.is_none_or(|wanted| project == Some(wanted))
            && self.session_id.is_none_or(|wanted| session.is_some_and(|(id, _)| id == wanted))
            && self.from.is_none_or(|from| from <= stamp.at)
            && self.to.is_none_or(|to| stamp.at < to)
            && self.actor.as_ref().is_none_or(is_actor)
            && self.connector.as_ref().is_none_or(is_connector);
        if !admitted {
            return None;
        }

        let (thing, someone) = (
            |subject: Subject<'_>| subject.thing(*position, names),
            |principal: &Principal| subject::someone(principal, names),
        );
        let call = if let Event::Call(id, event) = event { Some((*id, event)) } else { None };
        let dispatched = matches!(call, Some((_, CallEvent::Started { .. })));
        let outbound = connector.zip(facts).filter(|_| dispatched).map(|((_, connector), facts)| {
            let kind = if connector.provider == Provider::Mcp { "mcp_server" } else { "connector_api" };
            let thing = Thing::new(kind, &connector.origin, connector.names.at(*position));
            Outbound { targets: vec![Target { thing, tool: facts.action.clone() }] }
        });
        let connection = connection.and_then(|id| {
            Some(Thing::new("connection", id, names.connections.get(&id)?.states.at(*position).0.as_str()))
        });
        let ai_agent = session.map(|(id, terms)| AiAgent {
            ai_profile: Thing::new("ai_profile", &terms.agent, &terms.agent),
            session: thing(Subject::Session(id, terms)),
            tool: dispatched.then_some("mcp_call_tool"),
        });
        let grant = grant.map(|(assigned, role)| Grant {
            target: connection.clone().unwrap_or_else(|| thing(subject)),
            grantee: someone(&assigned.principal),
            role,
        });
        Some(Record {
            position: *position,
            event: Heading { id: format!("{}.{sequence}", event.stream()), code, time: stamp.at },
            actor: agent.as_ref().or(actor.as_ref()).map_or(Actor::System { kind: "system" }, |who| Actor::Known {
                who: someone(who),
                credential_kind: by.via,
                credential_uid: by.token,
                on_behalf_of: actor.as_ref().filter(|_| agent.is_some()).map(someone),
            }),
            scope: thing(project.map_or(Subject::Organisation(organisation), Subject::Project)),
            resource: thing(subject).into(),
            context: Context {
                execution_id: call.map(|(id, _)| id),
                ai_agent,
                connection,
                policy: call.and_then(|(_, event)| event.facts()?.basis),
            },
            references: target.iter().map(|target| Reference { thing: someone(target), relation: "target" }).collect(),
            outbound,
            change,
            grant,
            extra,
        })
    }
}
