//! What an event does not repeat: the facts of its call, and the terms of its session.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use domain::call::{CallEvent, Facts, PendingCall};
use domain::callback::CallbackEvent;
use domain::session::{Session, Terms};
use domain::{Event, ExecutionId, Recorded, Refusal, SessionId, Stamp};
use store::Log;

/// Past this many, what has been remembered is dropped, and read again as it is needed.
const REMEMBERED: usize = 10_000;

#[derive(Default)]
pub struct Background {
    /// The facts and stamp of the event that opened each call's stream. It is usually a few events back.
    calls: HashMap<ExecutionId, Option<(Facts, Stamp)>>,
    sessions: HashMap<SessionId, Option<Terms>>,
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub facts: Option<&'a Facts>,
    /// Whose doing the event is. An outcome is the caller's own call coming to its end.
    pub by: &'a Stamp,
    pub session: Option<(SessionId, &'a Terms)>,
}

impl Background {
    pub async fn of<'a>(
        &'a mut self,
        log: &Log,
        Recorded { stamp, event, .. }: &'a Recorded,
    ) -> Result<Setting<'a>, Refusal> {
        if self.calls.len() + self.sessions.len() > REMEMBERED {
            *self = Self::default();
        }
        let mut opening = None;
        if let Event::Call(id, event) = event {
            opening = match (self.calls.entry(*id), event.facts()) {
                (entry, Some(facts)) => entry.insert_entry(Some((facts.without_arguments(), *stamp))).into_mut(),
                (Entry::Occupied(known), None) => known.into_mut(),
                (Entry::Vacant(unknown), None) => {
                    let (call, stamp) = log.load_with_stamp::<PendingCall>(*id).await?;
                    unknown.insert(call.state.facts.map(|facts| facts.without_arguments()).zip(stamp))
                }
            }
            .as_ref();
        }
        let session = match event {
            Event::Session(id, _) => Some(*id),
            Event::Callback(_, CallbackEvent::Queued(news)) => Some(news.session),
            Event::Callback(
                _,
                CallbackEvent::Attempted { session, .. }
                | CallbackEvent::Delivered { session }
                | CallbackEvent::Failed { session, .. }
                | CallbackEvent::Abandoned { session, .. },
            ) => Some(*session),
            _ => opening.map_or(stamp, |(_, stamp)| stamp).session,
        };
        let terms = match session.map(|id| self.sessions.entry(id)) {
            Some(Entry::Occupied(known)) => known.into_mut().as_ref(),
            Some(Entry::Vacant(unknown)) => {
                let terms = log.load::<Session>(*unknown.key()).await?.state.terms;
                unknown.insert(terms).as_ref()
            }
            None => None,
        };
        let by = opening
            .filter(|_| matches!(event, Event::Call(_, CallEvent::Finished(_))))
            .map_or(stamp, |(_, stamp)| stamp);
        Ok(Setting { facts: opening.map(|(facts, _)| facts), by, session: session.zip(terms) })
    }
}
