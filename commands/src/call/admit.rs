//! One attempt to decide a call and put that decision on disk.

use std::sync::Arc;

use domain::access::{Decided, Decision, Denial, Need, Permit, Reason};
use domain::call::{Arguments, CallCommand, Facts, PendingCall};
use domain::connect_link::{ConnectLink, LINK_LASTS, LinkCommand, Offer};
use domain::limits::KEPT_ARGUMENT_BYTES;
use domain::{ExecutionId, Position, Refusal, Stamp, Time, json};
use providers::Credential;
use store::{Append, InFlight, Loaded, Purpose, Sealer, StoreError};

use super::{Call, CallResult, Denied};
use crate::{Gateway, new_id};

#[expect(
    clippy::large_enum_variant,
    reason = "it is returned once and never stored, so a box would only add an allocation"
)]
pub(super) enum Admitted {
    Cleared(Cleared),
    /// Denied or held, and on record as such.
    Answered(CallResult),
}

/// A call whose start is on disk.
pub(super) struct Cleared {
    pub id: ExecutionId,
    pub permit: Permit,
    pub credential: Option<Arc<Credential>>,
    pub flight: InFlight,
    pub at: Time,
}

pub(super) enum Setback {
    /// The log has moved on from what the decision saw.
    Stale,
    /// A refusal that no fence checks, so it stands only on a model that has just caught up.
    Unrecorded(Refusal),
    Final(Refusal),
}

/// A decision that is about to be recorded.
pub(super) struct Entry<'a> {
    pub gateway: &'a Gateway,
    pub call: &'a Call,
    pub sealer: Arc<Sealer>,
    pub stamp: Stamp,
    pub seen: Position,
    decided: Decided,
}

impl Gateway {
    pub(super) async fn admit(&self, call: &mut Call) -> Result<Admitted, Setback> {
        let now = self.now();
        let (seen, (decision, decided)) = {
            let model = &self.0.live.read().model;
            let scope = model.project(&call.caller, call.project, Need::Execute, now).map_err(Setback::Unrecorded)?;
            (model.position(), scope.decide(&mut call.request))
        };
        let entry = Entry {
            gateway: self,
            call,
            sealer: self.0.log.sealer(now).await?,
            stamp: Stamp::by(&call.caller, now),
            seen,
            decided,
        };
        let blocked = |url| {
            self.0.outbound.precheck(url).err().map(|failure| Denial::new(Reason::EgressBlocked, failure.message))
        };
        let denial = match decision {
            Decision::Run(permit) => match blocked(permit.url()) {
                None => return entry.start(permit, Loaded::new(new_id())).await,
                Some(denial) => denial,
            },
            Decision::Hold(hold) => match blocked(hold.url()) {
                None => return Box::pin(entry.hold(hold)).await,
                Some(denial) => denial,
            },
            Decision::Deny(denial) => denial,
        };
        Box::pin(entry.refuse(denial, None)).await
    }
}

impl Entry<'_> {
    pub async fn start(&self, permit: Permit, mut stream: Loaded<PendingCall>) -> Result<Admitted, Setback> {
        let credential = match permit.credential() {
            Some(permit) => Some(self.gateway.open_credential(permit).await?.ok_or(Setback::Stale)?),
            None => None,
        };
        let (log, id, at) = (&self.gateway.0.log, stream.id, self.stamp.at);
        let mut append = Append::decided_at(self.seen);
        let command = CallCommand::Start { call: self.facts(id, KEPT_ARGUMENT_BYTES), node: log.node(), now: at };
        append.execute(&mut stream, command, &self.stamp).await?;
        let flight = log.start_call(append, stream, at).await?;
        Ok(Admitted::Cleared(Cleared { id, permit, credential, flight, at }))
    }

    pub async fn refuse(
        &self,
        Denial { reason, hint, available_accounts, not_assigned }: Denial,
        note: Option<String>,
    ) -> Result<Admitted, Setback> {
        let (mut stream, mut append) = (Loaded::<PendingCall>::new(new_id()), Append::decided_at(self.seen));
        let command = CallCommand::Refuse { call: self.facts(stream.id, KEPT_ARGUMENT_BYTES), reason };
        append.execute(&mut stream, command, &self.stamp).await?;
        let Call { caller, project, request, .. } = self.call;
        let mut link = None;
        if let Some((connector, owner_type)) = self.decided.connectable {
            let (requester, session, expires_at) = (caller.actor(), caller.session(), self.stamp.at + LINK_LASTS);
            let offer = Offer { project: *project, connector, requester, session, owner_type, label: None, expires_at };
            append
                .execute(
                    &mut Loaded::<ConnectLink>::new(*link.insert(new_id())),
                    LinkCommand::Offer(offer),
                    &self.stamp,
                )
                .await?;
        }
        self.gateway.0.log.append(append).await?;
        Ok(Admitted::Answered(CallResult::Denied(Denied {
            connect_url: link.map(|link| self.gateway.links().connect(*project, link)),
            connect_link_id: link,
            not_assigned,
            requested_account: request.account.clone().filter(|_| available_accounts.is_some()),
            available_accounts,
            note,
            ..Denied::new(stream.id, reason, hint)
        })))
    }

    /// Arguments of more than `kept` bytes leave only a digest.
    pub fn facts(&self, id: ExecutionId, kept: usize) -> Facts {
        let Call { project, request, .. } = self.call;
        let Decided { connector, connection, basis, .. } = self.decided;
        let args = match json::to_string(&request.args) {
            text if text.len() <= kept => Arguments::Sealed(self.sealer.seal(id, Purpose::Arguments, text)),
            text => Arguments::Digest(self.gateway.0.log.keys().digest("arguments", text.as_bytes())),
        };
        let (slug, action, selector) = (request.connector.clone(), request.action.clone(), request.account.clone());
        Facts { project: *project, slug, action, selector, connector, connection, basis, args }
    }
}

impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Stale | StoreError::Conflict => Self::Stale,
            error => Self::Final(error.into()),
        }
    }
}

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Self::Final(refusal)
    }
}
