//! The call pipeline: decide, record, send, record.

mod admit;
mod detached;
mod hold;
mod result;

use admit::{Admitted, Cleared, Setback};
use detached::Detached;
use domain::access::{CallRequest, Caller, Reason};
use domain::call::{Ending, Outcome, Status};
use domain::limits::{NOTE_CHARS, SELECTOR_CHARS};
use domain::{ProjectId, Refusal, text};
use providers::{Answer, FailureKind};
pub use result::{CallResult, Denied, Failed, Pending, Succeeded};
use store::StoreError;

use crate::Gateway;
use crate::change::ATTEMPTS;

#[derive(Debug)]
pub struct Call {
    pub caller: Caller,
    pub project: ProjectId,
    pub request: CallRequest,
    /// The caller's explanation for an approver. It never goes upstream.
    pub context: Option<String>,
}

impl Gateway {
    /// A caller who hangs up cancels neither the record, nor the request, nor its outcome.
    pub fn call(&self, mut call: Call) -> impl Future<Output = Result<CallResult, Refusal>> + use<> {
        let gateway = self.clone();
        Detached::new(async move {
            call.check_sizes()?;
            let admitted = match gateway.admit(&mut call).await {
                Ok(admitted) => admitted,
                Err(Setback::Final(refusal)) => return Err(refusal),
                Err(Setback::Stale | Setback::Unrecorded(_)) => Box::pin(gateway.admit_again(&mut call)).await?,
            };
            drop(call);
            match admitted {
                Admitted::Answered(result) => Ok(result),
                Admitted::Cleared(cleared) => gateway.send(cleared).await,
            }
        })
    }

    /// The first attempt trusts this node's model and leaves the rest to the fence. Later ones catch up first.
    async fn admit_again(&self, call: &mut Call) -> Result<Admitted, Refusal> {
        for _ in 0..ATTEMPTS {
            let _turn = self.0.turns.read().await;
            self.0.live.refresh().await?;
            match self.admit(call).await {
                Ok(admitted) => return Ok(admitted),
                Err(Setback::Stale) => {}
                Err(Setback::Final(refusal) | Setback::Unrecorded(refusal)) => return Err(refusal),
            }
        }
        Err(StoreError::Overloaded.into())
    }

    async fn send(
        &self,
        Cleared { id: execution_id, permit, credential, flight, at }: Cleared,
    ) -> Result<CallResult, Refusal> {
        let binding = permit.connector().declaration.settings.source.provider();
        let account = permit.account().map(Into::into);
        let sent = self.0.outbound.send(permit, credential.as_deref()).await;
        let (result, status) = match &sent {
            Ok(Answer { reported_error: None, status, .. }) => (Ending::Succeeded, Some(*status)),
            Ok(Answer { status, .. }) => (Ending::ReportedError, Some(*status)),
            Err(failure) => (failure.kind.ending(), failure.status),
        };
        let now = self.now();
        flight.finish(Outcome { result, status, ms: now.since(at).as_millis() as u64 }, now).await?;
        Ok(match sent {
            Ok(Answer { status: upstream_status, data, output, reported_error: upstream_error }) => {
                CallResult::Succeeded(Succeeded {
                    ok: true,
                    execution_id,
                    binding,
                    upstream_status,
                    account,
                    upstream_error,
                    output,
                    data,
                })
            }
            // A name is known to be blocked only once it has been resolved.
            Err(failure) if failure.kind == FailureKind::Blocked => {
                CallResult::Denied(Denied::new(execution_id, Reason::EgressBlocked, failure.message))
            }
            Err(failure) => CallResult::Failed(Failed {
                ok: false,
                status: if result == Ending::Unknown { Status::OutcomeUnknown } else { Status::Failed },
                execution_id,
                reason: failure.to_string(),
                binding,
                upstream_status: failure.status,
                account,
                retry_after_seconds: failure.retry_after_seconds.filter(|_| matches!(failure.status, Some(429 | 503))),
            }),
        })
    }
}

impl Call {
    fn check_sizes(&self) -> Result<(), Refusal> {
        let CallRequest { connector, action, account, .. } = &self.request;
        text::at_most("connector", connector, SELECTOR_CHARS)?;
        text::at_most("action", action, SELECTOR_CHARS)?;
        text::at_most("account", account.as_deref().unwrap_or_default(), SELECTOR_CHARS)?;
        text::at_most("approval_context", self.context.as_deref().unwrap_or_default(), NOTE_CHARS)
    }
}
