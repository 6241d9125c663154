//! Background work: deadlines, forfeited accounts, callbacks, and the calls of nodes that died. Every node may do it, since each step is idempotent.

use std::collections::HashMap;
use std::time::Duration;

use domain::call::{CallCommand, PendingCall};
use domain::identity::{Invite, InviteCommand, Token, TokenCommand};
use domain::session::{Session, SessionCommand};
use domain::{NodeId, Refusal, Stamp, Stream, Time};
use store::{Append, BEAT};
use tokio::time::Instant;

use crate::Gateway;

/// A node is dead once its heartbeat has stood still for this long, by the clock of the node that watches it.
const SILENCE: Duration = Duration::from_secs(12);

/// Each watched node's last heartbeat, and when it was first seen.
type Watch = HashMap<NodeId, (i64, Instant)>;

impl Gateway {
    /// Runs until it is dropped.
    pub async fn keep_up(&self) {
        tokio::join!(self.keep_house(), self.deliver_callbacks());
    }

    async fn keep_house(&self) {
        let (mut watch, mut last) = (Watch::new(), Ok(()));
        loop {
            let recovered = self.recover_dead_nodes(&mut watch).await;
            if recovered.is_err() {
                // Nobody could beat while the database was away.
                watch.clear();
            }
            let result = recovered.and(self.expire_due().await).and(self.sweep_forfeited().await);
            if let (Err(refusal), true) = (&result, result != last) {
                tracing::warn!("background work is waiting: {}", refusal.code);
            }
            last = result;
            tokio::time::sleep(BEAT).await;
        }
    }

    /// Records the expiry of every held call, token, invite and session whose deadline has passed.
    pub async fn expire_due(&self) -> Result<(), Refusal> {
        let now = self.now();
        self.expire_calls(now).await?;
        self.expire::<Token>(now, || TokenCommand::Expire { now }).await?;
        self.expire::<Invite>(now, || InviteCommand::Expire { now }).await?;
        self.expire::<Session>(now, || SessionCommand::Expire { now }).await
    }

    async fn expire<A: Stream>(&self, now: Time, command: impl Fn() -> A::Command) -> Result<(), Refusal> {
        while let Some(due) = Some(self.0.log.due::<A>(now).await?).filter(|due| !due.is_empty()) {
            self.commit(Stamp::system(now), |_, plan| {
                due.iter().for_each(|id| plan.amend::<A>(*id, command()));
                Ok(())
            })
            .await?;
        }
        Ok(())
    }

    async fn expire_calls(&self, now: Time) -> Result<(), Refusal> {
        let log = &self.0.log;
        while let Some(due) = Some(log.due::<PendingCall>(now).await?).filter(|due| !due.is_empty()) {
            let mut append = Append::unfenced();
            for id in due {
                let mut call = log.load::<PendingCall>(id).await?;
                append.execute(&mut call, CallCommand::Expire { now }, &Stamp::system(now)).await?;
                if call.state.is_over(now) {
                    append.release(id);
                }
            }
            log.append(append).await?;
        }
        Ok(())
    }

    /// For those that a node left behind when it died between a removal and the disconnection.
    async fn sweep_forfeited(&self) -> Result<(), Refusal> {
        self.0.live.refresh().await?;
        self.disconnect_forfeited().await
    }

    async fn recover_dead_nodes(&self, watch: &mut Watch) -> Result<(), Refusal> {
        let present = self.0.log.presences().await?;
        watch.retain(|node, (beat, _)| present.iter().any(|presence| (presence.node, presence.beat) == (*node, *beat)));
        for presence in present {
            let (_, since) = watch.entry(presence.node).or_insert_with(|| (presence.beat, Instant::now()));
            if since.elapsed() >= SILENCE {
                let lost = self.0.log.recover(presence, self.now()).await?;
                if lost > 0 {
                    tracing::warn!("a node stopped with {lost} calls in flight; they are recorded as outcome_unknown");
                }
            }
        }
        Ok(())
    }
}
