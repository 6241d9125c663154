//! Looking at calls, and at the held ones that wait for a person.

mod decide;

use domain::access::{Caller, Need};
use domain::call::Status;
use domain::{ExecutionId, ProjectId, Refusal};
use projections::calls::{ApprovalList, ApprovalView, CallRecord, CallView};

use crate::Gateway;

const PAGE: u32 = 100;

impl Gateway {
    pub async fn call_status(&self, caller: &Caller, project: ProjectId, id: ExecutionId) -> Result<CallView, Refusal> {
        self.await_outcomes().await;
        let record = self.overseen(caller, project, id, Need::Execute).await?;
        Ok(record.view(&self.0.live.read().names, self.now()))
    }

    /// The pending calls that this person may decide, oldest first.
    pub async fn approvals(
        &self,
        caller: &Caller,
        project: ProjectId,
        after: Option<ExecutionId>,
    ) -> Result<ApprovalList, Refusal> {
        self.read_project(caller, project, Need::Member, |_, _| Ok(())).await?;
        let ids = self.0.log.undecided(project, after, PAGE).await?;
        let mut approvals = Vec::new();
        for id in &ids {
            let record = CallRecord::load(&self.0.log, project, *id).await?;
            let (state, now) = (self.0.live.read(), self.now());
            if state.model.project(caller, project, Need::Member, now)?.oversees(record.requester, record.session) {
                approvals
                    .extend(Some(record.view(&state.names, now)).filter(|view| view.status == Status::PendingApproval));
            }
        }
        Ok(ApprovalList { approvals, next_cursor: ids.last().copied().filter(|_| ids.len() == PAGE as usize) })
    }

    pub async fn approval(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ExecutionId,
    ) -> Result<ApprovalView, Refusal> {
        self.await_outcomes().await;
        let record = self.overseen(caller, project, id, Need::Member).await?;
        let opened = record.open(&self.0.log).await?;
        record
            .approval(opened, &self.0.live.read().names, caller.actor(), self.now())
            .ok_or_else(|| Refusal::not_found("approval"))
    }

    /// The call is read before the model, which then has every name that the call refers to.
    async fn overseen(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ExecutionId,
        need: Need,
    ) -> Result<CallRecord, Refusal> {
        let record = CallRecord::load(&self.0.log, project, id).await;
        self.read_project(caller, project, need, |scope, _| {
            record.and_then(|record| {
                if scope.oversees(record.requester, record.session) {
                    Ok(record)
                } else {
                    Err(Refusal::not_found("call"))
                }
            })
        })
        .await
    }
}
