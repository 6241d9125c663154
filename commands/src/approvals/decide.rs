//! A person approves or denies a held call. That runs nothing: the caller has to repeat the call.

use domain::access::{Caller, Need};
use domain::call::{CallCommand, Choice, PendingCall};
use domain::callback::Topic;
use domain::limits::NOTE_CHARS;
use domain::{ExecutionId, ProjectId, Refusal, text};
use projections::calls::{CallRecord, CallView};
use store::Purpose;

use crate::Gateway;

impl Gateway {
    pub async fn decide(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ExecutionId,
        choice: Choice,
        note: Option<&str>,
    ) -> Result<CallView, Refusal> {
        let CallRecord { requester, session, .. } = self.overseen(caller, project, id, Need::Decide).await?;
        let note = note.map(str::trim).filter(|note| !note.is_empty());
        text::at_most("note", note.unwrap_or_default(), NOTE_CHARS)?;
        let sealer = self.0.log.sealer(self.now()).await?;
        let note = note.map(|note| sealer.seal(id, Purpose::Note, note.to_owned()));
        self.change_project(caller, project, Need::Decide, |scope, plan| {
            if !scope.oversees(requester, session) {
                return Err(Refusal::not_found("call"));
            }
            plan.amend::<PendingCall>(
                id,
                CallCommand::Decide { choice, by: caller.user()?, note: note.clone(), now: plan.now },
            );
            plan.tell(session, Topic::Decided(id));
            Ok(())
        })
        .await?;
        self.0.callbacks.notify_one();
        self.call_status(caller, project, id).await
    }
}
