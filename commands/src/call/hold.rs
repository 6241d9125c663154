//! A call that policy holds: it opens a request, meets one that is waiting, or spends a person's decision.

use domain::access::{Denial, Hold, Reason};
use domain::call::{ApprovalRequest, CallCommand, PendingCall, Status};
use domain::{Digest, Stamp};
use projections::accounts::AccountUsed;
use projections::calls::unseal;
use store::{Append, Loaded, Purpose};

use super::admit::{Admitted, Entry, Setback};
use super::{CallResult, Pending};
use crate::new_id;

impl Entry<'_> {
    /// Racing repeats collide on the stream or on its claim, and whoever loses decides again.
    pub async fn hold(&self, hold: Hold) -> Result<Admitted, Setback> {
        let (log, now) = (&self.gateway.0.log, self.stamp.at);
        let digest = hold.digest(&self.call.request.args, |bytes| log.keys().digest("approval", bytes));
        let mut append = Append::decided_at(self.seen);
        let Some(id) = log.claimant(digest).await? else { return self.open(append, &hold, digest).await };

        let mut earlier = log.load::<PendingCall>(id).await?;
        let hold = match hold.release(digest, &earlier.state, now) {
            Ok(permit) => return self.start(permit, earlier).await,
            Err(hold) => hold,
        };
        if earlier.state.status(now) == Some(Status::PendingApproval) {
            // Nothing is appended, so nothing is fenced, and the model is checked by hand.
            let live = &self.gateway.0.live;
            live.refresh().await?;
            return if live.read().model.position() == self.seen {
                Ok(self.pending(&earlier, &hold))
            } else {
                Err(Setback::Stale)
            };
        }
        if let Some(ruling) = earlier.state.standing_denial(now) {
            let note = unseal(log, id, Purpose::Note, ruling.note.as_ref()).await?;
            let hint =
                "A person denied this call. Do not repeat it; follow their `note` if there is one, or ask the user.";
            return self.refuse(Denial::new(Reason::ApprovalDenied, hint), note).await;
        }
        append.execute(&mut earlier, CallCommand::Expire { now }, &Stamp::system(now)).await?;
        append.release(id);
        self.open(append, &hold, digest).await
    }

    async fn open(&self, mut append: Append, hold: &Hold, digest: Digest) -> Result<Admitted, Setback> {
        let mut stream = Loaded::<PendingCall>::new(new_id());
        let context = self.call.context.clone().map(|text| self.sealer.seal(stream.id, Purpose::Context, text));
        let request = ApprovalRequest {
            requester: self.call.caller.actor(),
            digest,
            risk: hold.risk,
            self_approval: hold.self_approval,
            context,
        };
        let command = CallCommand::Hold { call: self.facts(stream.id, usize::MAX), request, now: self.stamp.at };
        append.execute(&mut stream, command, &self.stamp).await?;
        self.gateway.0.log.append(append).await?;
        Ok(self.pending(&stream, hold))
    }

    fn pending(&self, stream: &Loaded<PendingCall>, hold: &Hold) -> Admitted {
        let (request, account) = (&self.call.request, hold.account().map(AccountUsed::from));
        let acting_as = account.as_ref().map(|account| format!(" as {}", account.label.as_str())).unwrap_or_default();
        Admitted::Answered(CallResult::Pending(Pending {
            ok: false,
            status: Status::PendingApproval,
            execution_id: stream.id,
            approval_url: self.gateway.links().approval(self.call.project, stream.id),
            approval_summary: format!(
                "{}.{} ({}){acting_as}",
                request.connector,
                request.action,
                <&str>::from(hold.risk)
            ),
            expires_at: stream.state.deadline,
            account,
            hint: "Nothing was sent. Show `approval_url` to the user. Within 15 minutes of their approval, repeat this call unchanged.",
        }))
    }
}
