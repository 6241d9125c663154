//! A person approves or denies a held call. That runs nothing: the caller has to repeat the call.

use domain::access::{Caller, Need};
use domain::call::{CallCommand, Choice, PendingCall};
use domain::limits::NOTE_CHARS;
use domain::{ExecutionId, ProjectId, Refusal, Stamp, text};
use projections::calls::CallView;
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
        let requester = self.overseen(caller, project, id, Need::Decide).await?.requester;
        let note = note.map(str::trim).filter(|note| !note.is_empty());
        text::at_most("note", note.unwrap_or_default(), NOTE_CHARS)?;
        let now = self.now();
        let sealer = self.0.log.sealer(now).await?;
        let note = note.map(|note| sealer.seal(id, Purpose::Note, note.to_owned()));
        self.change(Stamp::by(caller, now), |model, plan| {
            if !model.project(caller, project, Need::Decide, now)?.oversees(requester) {
                return Err(Refusal::not_found("call"));
            }
            plan.amend::<PendingCall>(id, CallCommand::Decide { choice, by: caller.user(), note: note.clone(), now });
            Ok(())
        })
        .await?;
        self.call_status(caller, project, id).await
    }
}
