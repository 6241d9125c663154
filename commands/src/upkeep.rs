//! Background work: deadlines, and the calls of nodes that died. Every node may do it, since each step is idempotent.

use std::collections::HashMap;
use std::time::Duration;

use domain::call::{CallCommand, PendingCall};
use domain::identity::{Token, TokenCommand};
use domain::{ExecutionId, NodeId, Refusal, Stamp, Time};
use store::{Append, BEAT, Due};
use tokio::time::Instant;

use crate::Gateway;

/// A node is dead once its heartbeat has stood still for this long, by the clock of the node that watches it.
const SILENCE: Duration = Duration::from_secs(12);

/// Each watched node's last heartbeat, and when it was first seen.
type Watch = HashMap<NodeId, (i64, Instant)>;

impl Gateway {
    /// Runs until it is dropped.
    pub async fn keep_up(&self) {
        let (mut watch, mut last) = (Watch::new(), Ok(()));
        loop {
            let recovered = self.recover_dead_nodes(&mut watch).await;
            if recovered.is_err() {
                // Nobody could beat while the database was away.
                watch.clear();
            }
            let result = recovered.and(self.expire_due().await);
            if let (Err(refusal), true) = (&result, result != last) {
                tracing::warn!("background work is waiting: {}", refusal.code);
            }
            last = result;
            tokio::time::sleep(BEAT).await;
        }
    }

    /// Records the expiry of every token and held call whose deadline has passed.
    pub async fn expire_due(&self) -> Result<(), Refusal> {
        let now = self.now();
        let mut previous = Vec::new();
        loop {
            let due = self.0.log.due(now).await?;
            if due.is_empty() || due == previous {
                return Ok(());
            }
            let (mut calls, mut tokens) = (Append::unfenced(), Vec::new());
            for stream in &due {
                match *stream {
                    Due::Call(id) => self.expire_call(&mut calls, id, now).await?,
                    Due::Token(id) => tokens.push(id),
                }
            }
            self.0.log.append(calls).await?;
            if !tokens.is_empty() {
                self.change(Stamp::system(now), |_, plan| {
                    tokens.iter().for_each(|id| plan.amend::<Token>(*id, TokenCommand::Expire { now }));
                    Ok(())
                })
                .await?;
            }
            previous = due;
        }
    }

    async fn expire_call(&self, append: &mut Append, id: ExecutionId, now: Time) -> Result<(), Refusal> {
        let mut call = self.0.log.load::<PendingCall>(id).await?;
        append.execute(&mut call, CallCommand::Expire { now }, &Stamp::system(now)).await?;
        if call.state.is_over(now) {
            append.release(id);
        }
        Ok(())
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
