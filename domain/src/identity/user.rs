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
    pub password: Option<SecretId>,
    pub open_id: Option<OpenId>,
}

/// An identity at an OpenID provider. The address that the provider reports is no part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OpenId {
    pub issuer: String,
    pub subject: String,
}

/// An address in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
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

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub enum UserCommand {
    Register(Profile),
    SetPassword(SecretId),
    /// It replaces any identity that was linked before. None only removes that.
    Link(Option<OpenId>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum UserEvent {
    Registered(Profile),
    PasswordChanged { password: SecretId, erased: Option<SecretId> },
    OpenIdChanged(Option<OpenId>),
}
domain_event!(UserEvent);

impl Aggregate for User {
    const TYPE: &'static str = "user";
    type Command = UserCommand;
    type Event = UserEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, &self.profile) {
            (UserCommand::Register(profile), None) => UserEvent::Registered(profile),
            (UserCommand::Register(_), Some(_)) => return Err(already_exists("user")),
            (_, None) => return Err(Refusal::not_found("user")),
            (UserCommand::SetPassword(password), Some(profile)) => {
                UserEvent::PasswordChanged { password, erased: profile.password }
            }
            (UserCommand::Link(open_id), Some(profile)) if profile.open_id == open_id => return Ok(()),
            (UserCommand::Link(open_id), _) => UserEvent::OpenIdChanged(open_id),
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: UserEvent) {
        match (event, &mut self.profile) {
            (UserEvent::Registered(registered), profile) => *profile = Some(registered),
            (UserEvent::PasswordChanged { password, .. }, Some(profile)) => profile.password = Some(password),
            (UserEvent::OpenIdChanged(open_id), Some(profile)) => profile.open_id = open_id,
            (_, None) => {}
        }
    }
}

impl Stream for User {
    type Id = UserId;
    const CONTROL: bool = true;

    fn erases(event: &UserEvent) -> Option<SecretId> {
        if let UserEvent::PasswordChanged { erased, .. } = event { *erased } else { None }
    }
}
