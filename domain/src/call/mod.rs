//! The `PendingCall` aggregate: one call from its decision to its outcome. An approval runs it at most once.

mod event;

use std::time::Duration;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
pub use event::{ApprovalRequest, Arguments, CallEvent, Ending, Facts, Outcome, Ruling};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use crate::access::{Actor, Reason};
use crate::identity::already_exists;
use crate::{ExecutionId, Lifetime, NodeId, Refusal, Sealed, Stream, Time, UserId};

/// How long a held call waits for a person.
pub const UNDECIDED_FOR: Duration = Duration::from_secs(24 * 3600);
/// How long a decision applies to repeats of the call.
pub const DECIDED_FOR: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PendingCall {
    pub facts: Option<Facts>,
    pub request: Option<ApprovalRequest>,
    pub ruling: Option<Ruling>,
    pub outcome: Option<Outcome>,
    /// When a pending or approved call expires.
    pub deadline: Option<Time>,
    status: Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = CallStatus)]
pub enum Status {
    PendingApproval,
    Approved,
    Denied,
    Expired,
    Running,
    Succeeded,
    Failed,
    OutcomeUnknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Approve,
    Deny,
}

pub enum CallCommand {
    /// Runs a new call, or an approved one.
    Start {
        call: Facts,
        node: NodeId,
        now: Time,
    },
    Refuse {
        call: Facts,
        reason: Reason,
    },
    Hold {
        call: Facts,
        request: ApprovalRequest,
        now: Time,
    },
    Decide {
        choice: Choice,
        by: UserId,
        note: Option<Sealed>,
        now: Time,
    },
    /// Does nothing unless the deadline has passed.
    Expire {
        now: Time,
    },
    /// Does nothing if the outcome is on record already.
    Finish(Outcome),
    /// Does nothing unless the call is running.
    Lose,
}

impl PendingCall {
    /// A deadline takes effect when it passes, however late the log hears of it.
    pub fn status(&self, now: Time) -> Option<Status> {
        match self.deadline {
            Some(deadline) if now >= deadline => Some(Status::Expired),
            _ => self.status,
        }
    }

    /// The denial that a repeat of the call still gets.
    pub fn standing_denial(&self, now: Time) -> Option<&Ruling> {
        self.ruling.as_ref().filter(|ruling| self.status == Some(Status::Denied) && now < ruling.until)
    }

    /// Which way the ruling went, given that there is one.
    pub fn choice(&self) -> Choice {
        if self.status == Some(Status::Denied) { Choice::Deny } else { Choice::Approve }
    }

    /// Whether a repeat of the call would have to open a new request.
    pub fn is_over(&self, now: Time) -> bool {
        self.deadline.is_none() && self.standing_denial(now).is_none()
    }

    /// Whether this person's decision would count, given that they may decide calls of the project at all.
    pub fn accepts(&self, choice: Choice, by: UserId) -> bool {
        let needs_another = |request: &ApprovalRequest| !request.self_approval && request.requester == Actor::User(by);
        choice == Choice::Deny || !self.request.as_ref().is_some_and(needs_another)
    }

    fn decide(&self, command: CallCommand) -> Result<Option<CallEvent>, Refusal> {
        Ok(Some(match command {
            CallCommand::Start { call, node, now } => match self.status(now) {
                None | Some(Status::Approved) => CallEvent::Started { call, node },
                Some(status) => return Err(settled(status)),
            },
            CallCommand::Refuse { .. } | CallCommand::Hold { .. } if self.status.is_some() => {
                return Err(already_exists("call"));
            }
            CallCommand::Refuse { call, reason } => CallEvent::Refused { call, reason },
            CallCommand::Hold { call, request, now } => {
                CallEvent::Held { call, request, expires_at: now + UNDECIDED_FOR }
            }
            CallCommand::Decide { choice, by, note, now } => {
                match self.status(now).filter(|_| self.request.is_some()) {
                    None => return Err(Refusal::not_found("approval")),
                    Some(Status::PendingApproval) => {}
                    Some(status) => return Err(settled(status)),
                }
                if !self.accepts(choice, by) {
                    let message = "Policy requires a second person for this call. Send its link to a project manager.";
                    return Err(Refusal::forbidden("self_approval_forbidden", message));
                }
                let ruling = Ruling { by, note, until: now + DECIDED_FOR };
                match choice {
                    Choice::Approve => CallEvent::Approved(ruling),
                    Choice::Deny => CallEvent::Denied(ruling),
                }
            }
            CallCommand::Expire { now } if self.deadline.is_some_and(|deadline| now >= deadline) => {
                CallEvent::Expired {}
            }
            // A node that was given up for dead may still report what happened.
            CallCommand::Finish(outcome)
                if self.outcome.is_none() && matches!(self.status, Some(Status::Running | Status::OutcomeUnknown)) =>
            {
                CallEvent::Finished(outcome)
            }
            CallCommand::Lose if self.status == Some(Status::Running) => CallEvent::Lost {},
            CallCommand::Expire { .. } | CallCommand::Finish(_) | CallCommand::Lose => return Ok(None),
        }))
    }
}

fn settled(status: Status) -> Refusal {
    let status: &str = status.into();
    Refusal::conflict("already_settled", format!("This call can no longer change: its status is `{status}`."))
}

impl Aggregate for PendingCall {
    const TYPE: &'static str = "call";
    type Command = CallCommand;
    type Event = CallEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        if let Some(event) = self.decide(command)? {
            sink.write(event, self).await;
        }
        Ok(())
    }

    fn apply(&mut self, event: CallEvent) {
        self.deadline = None;
        self.status = Some(match event {
            CallEvent::Started { call, .. } => {
                // An approved call keeps the facts that the approver saw, with its arguments whole.
                self.facts.get_or_insert(call);
                Status::Running
            }
            CallEvent::Refused { call, .. } => {
                self.facts = Some(call);
                Status::Denied
            }
            CallEvent::Held { call, request, expires_at } => {
                (self.facts, self.request, self.deadline) = (Some(call), Some(request), Some(expires_at));
                Status::PendingApproval
            }
            CallEvent::Approved(ruling) => {
                (self.deadline, self.ruling) = (Some(ruling.until), Some(ruling));
                Status::Approved
            }
            CallEvent::Denied(ruling) => {
                self.ruling = Some(ruling);
                Status::Denied
            }
            CallEvent::Expired {} => Status::Expired,
            CallEvent::Finished(outcome) => {
                self.outcome = Some(outcome);
                match outcome.result {
                    Ending::Succeeded => Status::Succeeded,
                    Ending::ReportedError | Ending::Failed | Ending::NotSent => Status::Failed,
                    Ending::Unknown => Status::OutcomeUnknown,
                }
            }
            CallEvent::Lost {} => Status::OutcomeUnknown,
        });
    }
}

impl Stream for PendingCall {
    type Id = ExecutionId;
    const CONTROL: bool = false;

    fn lifetime(event: &CallEvent, opens_stream: bool) -> Lifetime {
        match event {
            CallEvent::Held { call, request, expires_at } => {
                Lifetime::Opens { due: *expires_at, claim: Some(request.digest), project: Some(call.project) }
            }
            CallEvent::Approved(ruling) | CallEvent::Denied(ruling) => Lifetime::Settles { due: ruling.until },
            CallEvent::Started { .. } if !opens_stream => Lifetime::Ends,
            CallEvent::Expired {} => Lifetime::Ends,
            _ => Lifetime::Unchanged,
        }
    }
}
