//! A connect link, and what came of it.

use domain::connect_link::{Connected, Offer};
use domain::connection::{Label, OwnerType};
use domain::{ConnectLinkId, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Names;
use crate::accounts::AccountUsed;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LinkView {
    pub link_id: ConnectLinkId,
    /// For a person to open. It grants nothing: they have to sign in.
    pub url: String,
    pub connector: String,
    pub status: LinkStatus,
    /// Suggestions, which the person can change.
    pub owner_type: OwnerType,
    pub label: Option<Label>,
    pub expires_at: Time,
    /// The new account, once there is one. Name its label in calls.
    pub account: Option<AccountUsed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkStatus {
    Pending,
    Connected,
    Expired,
}

impl LinkView {
    pub fn of(
        link_id: ConnectLinkId,
        url: String,
        offer: &Offer,
        connected: Option<&Connected>,
        names: &Names,
        now: Time,
    ) -> Self {
        let status = match connected {
            Some(_) => LinkStatus::Connected,
            None if now < offer.expires_at => LinkStatus::Pending,
            None => LinkStatus::Expired,
        };
        let connector =
            names.connectors.get(&offer.connector).map(|connector| connector.slug.clone()).unwrap_or_default();
        let account = connected.map(|new| AccountUsed {
            connection_id: new.connection,
            label: new.label.clone(),
            owner_type: new.owner_type,
        });
        Self {
            link_id,
            url,
            connector,
            status,
            owner_type: offer.owner_type,
            label: offer.label.clone(),
            expires_at: offer.expires_at,
            account,
        }
    }
}
