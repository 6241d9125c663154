//! Tells a session's `callback_url` what people did for it. News is queued in the append of its cause, and delivered at least once.

use std::time::Duration;

use domain::call::{Choice, PendingCall};
use domain::callback::{Callback, CallbackCommand, News, Topic};
use domain::connect_link::ConnectLink;
use domain::{CallbackId, ConnectLinkId, Digest, ExecutionId, Refusal, SessionId, Stamp, Time, json};
use projections::accounts::AccountUsed;
use projections::calls::unseal;
use projections::links::LinkView;
use secrecy::ExposeSecret;
use serde::Serialize;
use store::{Append, Loaded, Purpose};
use tokio::task::JoinSet;

use crate::Gateway;
use crate::change::Plan;

/// How often a node looks for retries, and for what other nodes left.
const POLL: Duration = Duration::from_secs(1);
const AT_ONCE: usize = 64;

#[derive(Serialize)]
struct Message {
    session_id: SessionId,
    timestamp: Time,
    #[serde(flatten)]
    data: Data,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "data")]
enum Data {
    #[serde(rename = "approval.decided")]
    Decided {
        execution_id: ExecutionId,
        connector: String,
        action: String,
        decision: Choice,
        note: Option<String>,
        valid_until: Time,
    },
    #[serde(rename = "account.connected")]
    Connected { link_id: ConnectLinkId, connector: String, account: Option<AccountUsed> },
}

impl Plan<'_> {
    /// Does nothing unless the session is live and has a callback.
    pub fn tell(&mut self, session: Option<SessionId>, topic: Topic) {
        if let Some(session) =
            session.filter(|id| self.model.directory().session(*id).is_some_and(|terms| terms.callback.is_some()))
        {
            self.create::<Callback>([CallbackCommand::Queue(News { session, topic, at: self.now })]);
        }
    }
}

impl Gateway {
    pub(crate) fn callback_key(&self, session: SessionId) -> Digest {
        self.0.log.keys().digest("callback", session.to_string().as_bytes())
    }

    /// Whatever fails here stays due in the log, and is tried again.
    pub(crate) async fn deliver_callbacks(&self) {
        let mut sending = JoinSet::new();
        loop {
            for id in self.0.log.due::<Callback>(self.now()).await.unwrap_or_default() {
                while sending.try_join_next().is_some() {}
                if sending.len() >= AT_ONCE {
                    sending.join_next().await;
                }
                if let Ok(callback) = self.claim(id).await {
                    let gateway = self.clone();
                    sending.spawn(async move { gateway.attempt_callback(callback).await });
                }
            }
            let _ = tokio::time::timeout(POLL, self.0.callbacks.notified()).await;
        }
    }

    async fn claim(&self, id: CallbackId) -> Result<Loaded<Callback>, Refusal> {
        let mut callback = self.0.log.load(id).await?;
        self.note_progress(&mut callback, CallbackCommand::Attempt { now: self.now() }).await.map(|()| callback)
    }

    async fn attempt_callback(&self, mut callback: Loaded<Callback>) -> Result<(), Refusal> {
        let news = callback.state.news.ok_or_else(|| Refusal::not_found("callback"))?;
        let url = match self.read(|state, _| Ok(state.model.directory().session(news.session).cloned())).await? {
            Some(terms) => self.0.log.callback_url(&terms).await?,
            None => None,
        };
        let Some(url) = url else {
            return self
                .note_progress(&mut callback, CallbackCommand::Abandon { reason: "session_ended".into() })
                .await;
        };
        let body = json::to_string(&Message {
            session_id: news.session,
            timestamp: news.at,
            data: self.data(news.topic).await?,
        });
        let (key, id) = (self.callback_key(news.session), callback.id.to_string());
        let command = match self.0.outbound.post_webhook(url.expose_secret(), key, &id, self.now(), body).await {
            Ok(()) => CallbackCommand::Succeed,
            Err(failure) => {
                let reason =
                    failure.status.map_or_else(|| failure.kind.code().to_owned(), |status| format!("status_{status}"));
                CallbackCommand::Fail { reason, now: self.now() }
            }
        };
        self.note_progress(&mut callback, command).await
    }

    async fn data(&self, topic: Topic) -> Result<Data, Refusal> {
        let log = &self.0.log;
        match topic {
            Topic::Decided(execution_id) => {
                let call = log.load::<PendingCall>(execution_id).await?.state;
                let decision = call.choice();
                let (facts, ruling) = call.facts.zip(call.ruling).ok_or_else(|| Refusal::not_found("decision"))?;
                let note = unseal(log, execution_id, Purpose::Note, ruling.note.as_ref()).await?;
                Ok(Data::Decided {
                    execution_id,
                    connector: facts.slug,
                    action: facts.action,
                    decision,
                    note,
                    valid_until: ruling.until,
                })
            }
            Topic::Connected(link_id) => {
                let link = log.load::<ConnectLink>(link_id).await?.state;
                let LinkView { connector, account, .. } = self.link_view(link_id, &link, &self.0.live.read().names)?;
                Ok(Data::Connected { link_id, connector, account })
            }
        }
    }

    async fn note_progress(&self, callback: &mut Loaded<Callback>, command: CallbackCommand) -> Result<(), Refusal> {
        let mut append = Append::unfenced();
        append.execute(callback, command, &Stamp::system(self.now())).await?;
        Ok(self.0.log.append(append).await.map(drop)?)
    }
}
