//! The part of the access model that says who exists: people, groups, service accounts, invites, tokens and sessions.

use std::collections::{BTreeMap, BTreeSet};

use cqrs_es::Aggregate;
use foldhash::HashMap;
use uuid::Uuid;

use super::{Actor, CredentialKind};
use crate::assignment::Principal;
use crate::identity::{
    Email, Grant, Invitation, InviteEvent, Listing, NamedEvent, OpenId, Profile, Scope, TokenEvent, User, UserEvent,
};
use crate::session::{Session, SessionEvent, Terms};
use crate::{Digest, InviteId, OrganisationId, Refusal, SessionId, Time, TokenId, UserId, text};

#[derive(Debug, Default)]
pub struct Directory {
    pub(super) organisations: BTreeMap<OrganisationId, String>,
    users: HashMap<UserId, User>,
    users_by_email: HashMap<Email, UserId>,
    users_by_open_id: HashMap<OpenId, UserId>,
    /// Groups and service accounts, and each by its organisation, kind and folded name.
    listings: HashMap<Principal, Listing>,
    pub(super) by_name: BTreeMap<(OrganisationId, &'static str, String), Principal>,
    pub(super) invites: BTreeMap<InviteId, Invitation>,
    /// A session's token is among them.
    tokens: HashMap<TokenId, Grant>,
    pub(super) tokens_by_hash: HashMap<Digest, TokenId>,
    tokens_by_owner: HashMap<Actor, BTreeSet<TokenId>>,
    sessions: BTreeMap<SessionId, Session>,
}

impl Directory {
    pub fn user(&self, id: UserId) -> Option<&Profile> {
        self.users.get(&id)?.profile.as_ref()
    }

    pub fn user_by_email(&self, email: &Email) -> Option<(UserId, &Profile)> {
        let id = *self.users_by_email.get(email)?;
        Some((id, self.user(id)?))
    }

    pub fn user_by_open_id(&self, open_id: &OpenId) -> Option<UserId> {
        self.users_by_open_id.get(open_id).copied()
    }

    /// Of a group or a service account.
    pub fn listing(&self, principal: &Principal) -> Option<&Listing> {
        self.listings.get(principal)
    }

    pub fn live_grant(&self, token: TokenId, now: Time) -> Result<&Grant, Refusal> {
        self.tokens.get(&token).filter(|grant| grant.is_live(now)).ok_or_else(Refusal::unauthenticated)
    }

    /// Oldest first, and without those of sessions.
    pub fn tokens_of(&self, owner: Actor) -> impl Iterator<Item = (TokenId, &Grant)> {
        self.all_tokens_of(owner).filter(|(_, grant)| grant.kind != CredentialKind::SessionToken)
    }

    /// Those that have not been ended, oldest first.
    pub fn sessions_of(&self, starter: Actor) -> impl Iterator<Item = (SessionId, &Terms)> {
        let ids = self.all_tokens_of(starter).map(|(id, _)| SessionId::from(Uuid::from(id)));
        ids.filter_map(|id| Some((id, self.session(id)?)))
    }

    pub fn session(&self, id: SessionId) -> Option<&Terms> {
        self.sessions.get(&id)?.terms.as_ref()
    }

    pub(super) fn sessions(&self) -> impl DoubleEndedIterator<Item = (SessionId, &Terms)> {
        self.sessions.iter().filter_map(|(id, session)| Some((*id, session.terms.as_ref()?)))
    }

    fn all_tokens_of(&self, owner: Actor) -> impl Iterator<Item = (TokenId, &Grant)> {
        self.tokens_by_owner.get(&owner).into_iter().flatten().filter_map(|id| Some((*id, self.tokens.get(id)?)))
    }

    pub(super) fn apply_to_user(&mut self, id: UserId, event: UserEvent) {
        let user = self.users.entry(id).or_default();
        if let Some(open_id) = user.profile.as_ref().and_then(|profile| profile.open_id.as_ref()) {
            self.users_by_open_id.remove(open_id);
        }
        user.apply(event);
        if let Some(Profile { email, open_id, .. }) = &user.profile {
            self.users_by_email.insert(email.clone(), id);
            self.users_by_open_id.extend(open_id.clone().map(|open_id| (open_id, id)));
        }
    }

    pub(super) fn apply_to_named(&mut self, principal: Principal, event: NamedEvent) {
        let key = |listing: &Listing| (listing.organisation, principal.kind().into(), text::folded(&listing.name));
        if let NamedEvent::Created(listing) = event {
            self.by_name.insert(key(&listing), principal.clone());
            self.listings.insert(principal, listing);
        } else if let Some(listing) = self.listings.remove(&principal) {
            self.by_name.remove(&key(&listing));
        }
    }

    pub(super) fn apply_to_invite(&mut self, id: InviteId, event: InviteEvent) {
        match event {
            InviteEvent::Sent(invitation) => self.invites.insert(id, invitation),
            _ => self.invites.remove(&id),
        };
    }

    pub(super) fn apply_to_token(&mut self, id: TokenId, event: TokenEvent) {
        match event {
            TokenEvent::Issued(grant) => self.remember(id, grant),
            TokenEvent::Revoked { .. } | TokenEvent::Expired { .. } => self.forget(id),
        }
    }

    pub(super) fn apply_to_session(&mut self, id: SessionId, event: SessionEvent) {
        let token = Uuid::from(id).into();
        if let SessionEvent::Started(terms) = &event {
            let (kind, expires_at) = (CredentialKind::SessionToken, Some(terms.expires_at));
            self.remember(
                token,
                Grant {
                    owner: terms.starter,
                    kind,
                    name: String::new(),
                    hash: terms.hash,
                    scope: Scope::Execute,
                    expires_at,
                },
            );
        }
        let session = self.sessions.entry(id).or_default();
        session.apply(event);
        if session.ended {
            self.sessions.remove(&id);
            self.forget(token);
        }
    }

    fn remember(&mut self, id: TokenId, grant: Grant) {
        self.tokens_by_hash.insert(grant.hash, id);
        self.tokens_by_owner.entry(grant.owner).or_default().insert(id);
        self.tokens.insert(id, grant);
    }

    fn forget(&mut self, id: TokenId) {
        if let Some(grant) = self.tokens.remove(&id) {
            self.tokens_by_hash.remove(&grant.hash);
            self.tokens_by_owner.entry(grant.owner).or_default().remove(&id);
        }
    }
}
