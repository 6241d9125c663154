//! A person who can sign in.

use std::fmt;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use super::already_exists;
use crate::stream::domain_event;
use crate::{Refusal, SecretId, Stream, UserId, text};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct User {
    pub profile: Option<Profile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub email: Email,
    /// The vault row that holds the password's hash.
    pub password: SecretId,
}

/// An address in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Email(String);

impl Email {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let address = text.trim().to_lowercase();
        let shaped = address.rsplit_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
        if !shaped || address.len() > 254 || address.chars().any(|c| c.is_whitespace() || text::is_hidden(c)) {
            return Err(Refusal::invalid("invalid_email", "The email address must look like name@example.com."));
        }
        Ok(Self(address))
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub enum UserCommand {
    Register(Profile),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum UserEvent {
    Registered(Profile),
}
domain_event!(UserEvent);

impl Aggregate for User {
    const TYPE: &'static str = "user";
    type Command = UserCommand;
    type Event = UserEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let UserCommand::Register(profile) = command;
        if self.profile.is_some() {
            return Err(already_exists("user"));
        }
        sink.write(UserEvent::Registered(profile), self).await;
        Ok(())
    }

    fn apply(&mut self, UserEvent::Registered(profile): UserEvent) {
        self.profile = Some(profile);
    }
}

impl Stream for User {
    type Id = UserId;
    const CONTROL: bool = true;
}
