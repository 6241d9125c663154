//! How every change of access is made: plan it on the model, run the aggregates, append behind the fence.

use domain::access::{Caller, Model, Need, OrganisationScope, ProjectScope};
use domain::assignment::Role;
use domain::{Digest, OrganisationId, ProjectId, Refusal, SecretId, Stamp, Stream, Time};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use secrecy::SecretString;
use store::{Append, Loaded, Log, StoreError};

use crate::{Gateway, new_id};

/// How often a request decides again before it gives up as overloaded. Only other nodes can outrun it.
pub(crate) const ATTEMPTS: usize = 20;

/// The commands of one change. They are committed together or not at all.
pub(crate) struct Plan<'a> {
    pub now: Time,
    pub model: &'a Model,
    log: &'a Log,
    append: Append,
    steps: Vec<Step>,
}

type Step = Box<dyn for<'a> FnOnce(&'a Log, &'a mut Append, &'a Stamp) -> BoxFuture<'a, Result<(), Refusal>> + Send>;

impl Plan<'_> {
    /// Starts a stream.
    pub fn create<A: Stream>(&mut self, commands: impl IntoIterator<Item = A::Command>) -> A::Id {
        let id = new_id();
        self.create_as::<A>(id, commands);
        id
    }

    pub fn create_as<A: Stream>(&mut self, id: A::Id, commands: impl IntoIterator<Item = A::Command>) {
        self.step::<A>(id, true, commands.into_iter().collect());
    }

    /// Continues a stream. A plan does so at most once for each.
    pub fn amend<A: Stream>(&mut self, id: A::Id, command: A::Command) {
        self.amend_all::<A>(id, [command]);
    }

    pub fn amend_all<A: Stream>(&mut self, id: A::Id, commands: impl IntoIterator<Item = A::Command>) {
        self.step::<A>(id, false, commands.into_iter().collect());
    }

    pub fn put_secret(&mut self, secret: &SecretString) -> SecretId {
        let id = new_id();
        self.append.put_secret(self.log.keys(), id, secret);
        id
    }

    /// Skipped for a catalogue that is stored already.
    pub fn put_blob(&mut self, digest: Digest, content: &str) {
        if !self.model.has_catalog(digest) {
            self.append.put_blob(self.log.keys(), content.into());
        }
    }

    fn step<A: Stream>(&mut self, id: A::Id, is_new: bool, commands: Vec<A::Command>) {
        self.steps.push(Box::new(move |log, append, stamp| {
            async move {
                let mut stream = if is_new { Loaded::<A>::new(id) } else { log.load(id).await? };
                for command in commands {
                    append.execute(&mut stream, command, stamp).await?;
                }
                Ok(())
            }
            .boxed()
        }));
    }
}

impl Gateway {
    pub(crate) async fn change_project<T>(
        &self,
        caller: &Caller,
        project: ProjectId,
        need: Need,
        decide: impl Fn(&ProjectScope<'_>, &mut Plan<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            decide(&model.project(caller, project, need, plan.now)?, plan)
        })
        .await
    }

    pub(crate) async fn change_organisation<T>(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        least: Role,
        decide: impl Fn(&OrganisationScope<'_>, &mut Plan<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            decide(&model.organisation(caller, organisation, least, plan.now)?, plan)
        })
        .await
    }

    /// `decide` runs again whenever another change lands first, so it must do nothing but plan.
    pub(crate) async fn change<T>(
        &self,
        stamp: Stamp,
        decide: impl Fn(&Model, &mut Plan<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let value = self.commit(stamp, decide).await?;
        // They are unusable already, and the background work disconnects them if this fails.
        let _ = self.disconnect_forfeited().await;
        Ok(value)
    }

    pub(crate) async fn commit<T>(
        &self,
        stamp: Stamp,
        decide: impl Fn(&Model, &mut Plan<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let (log, live) = (&self.0.log, &self.0.live);
        live.refresh().await?;
        let _turn = self.0.turns.write().await;
        for _ in 0..ATTEMPTS {
            let (value, mut append, steps) = {
                let model = &live.read().model;
                let mut plan =
                    Plan { now: stamp.at, model, log, append: Append::decided_at(model.position()), steps: Vec::new() };
                (decide(model, &mut plan)?, plan.append, plan.steps)
            };
            for step in steps {
                step(log, &mut append, &stamp).await?;
            }
            let erased = append.erased_secrets().to_vec();
            match log.append(append).await {
                Ok(_) => {
                    erased.iter().for_each(|secret| drop(self.0.credentials.remove(secret)));
                    // The change is made even if this fails: the next request catches up, or is fenced.
                    let _ = live.refresh().await;
                    return Ok(value);
                }
                Err(StoreError::Stale | StoreError::Conflict) => live.refresh().await?,
                Err(error) => return Err(error.into()),
            }
        }
        Err(StoreError::Overloaded.into())
    }
}
