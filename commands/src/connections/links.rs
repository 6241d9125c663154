//! Connect links: an agent asks for an account, a person adds one, and the agent learns its label.

use domain::access::{Caller, ConnectorRef, Denial, Need, ProjectScope};
use domain::callback::Topic;
use domain::connect_link::{ConnectLink, LINK_LASTS, LinkCommand, Offer};
use domain::connection::{Label, OwnerType};
use domain::{ConnectLinkId, ProjectId, Refusal};
use projections::Names;
use projections::connectors::{self, ConnectorView};
use projections::links::LinkView;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{NewConnection, credential};
use crate::Gateway;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLink {
    /// If left out, `member` where the caller can use a private account. Only a manager, or a manager's agent, can ask for `project`.
    pub owner_type: Option<OwnerType>,
    pub label: Option<String>,
}

impl Gateway {
    pub async fn create_link(
        &self,
        caller: &Caller,
        project: ProjectId,
        slug: &str,
        request: NewLink,
    ) -> Result<LinkView, Refusal> {
        let id = self.change_project(caller, project, Need::Execute, |scope, plan| {
            let connector = scope.visible_connector(slug)?;
            credential::destinations(&connector)?;
            let owner_type = request.owner_type.unwrap_or_else(|| scope.nearest_owner());
            if request.owner_type == Some(OwnerType::Project) {
                scope.require_manager()?;
            }
            let (label, expires_at) = (request.label.as_deref().map(Label::parse).transpose()?, plan.now + LINK_LASTS);
            let offer = Offer {
                project,
                connector: connector.id,
                requester: caller.actor(),
                session: caller.session(),
                owner_type,
                label,
                expires_at,
            };
            Ok(plan.create::<ConnectLink>([LinkCommand::Offer(offer)]))
        });
        self.link(caller, project, id.await?).await
    }

    /// For whoever asked for the link, and for managers.
    pub async fn link(&self, caller: &Caller, project: ProjectId, id: ConnectLinkId) -> Result<LinkView, Refusal> {
        let link = self.0.log.load::<ConnectLink>(id).await?.state;
        self.read_project(caller, project, Need::Execute, |scope, names| {
            let offer = link
                .offer
                .as_ref()
                .filter(|offer| offer.project == project && scope.oversees(offer.requester, offer.session));
            offer.ok_or_else(no_link).and_then(|_| self.link_view(id, &link, names))
        })
        .await
    }

    /// What the person who opens a link sees, and whether they may add a shared account.
    pub async fn open_link(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectLinkId,
    ) -> Result<(LinkView, ConnectorView, bool), Refusal> {
        let link = self.0.log.load::<ConnectLink>(id).await?.state;
        self.read_project(caller, project, Need::Member, |scope, names| {
            let connector = offered(scope, &link)?;
            Ok((self.link_view(id, &link, names)?, connectors::view(scope, &connector), scope.manages()))
        })
        .await
    }

    /// Always adds a new account, with the rights of the person who does it.
    pub async fn use_link(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectLinkId,
        request: NewConnection,
    ) -> Result<(), Refusal> {
        let link = self.0.log.load::<ConnectLink>(id).await?.state;
        let slug = self.change_project(caller, project, Need::Member, |scope, plan| {
            let (connector, session) = (offered(scope, &link)?, link.open_offer(plan.now)?.session);
            let connected = request.add(scope, &connector, plan)?;
            plan.amend::<ConnectLink>(id, LinkCommand::Use { connected, now: plan.now });
            plan.tell(session, Topic::Connected(id));
            Ok(connector.declared.declaration.slug.clone())
        });
        self.after_credential(caller, project, &slug.await?).await;
        self.0.callbacks.notify_one();
        Ok(())
    }

    pub(crate) fn link_view(&self, id: ConnectLinkId, link: &ConnectLink, names: &Names) -> Result<LinkView, Refusal> {
        let offer = link.offer.as_ref().ok_or_else(no_link)?;
        Ok(LinkView::of(id, self.links().connect(offer.project, id), offer, link.connected.as_ref(), names, self.now()))
    }
}

/// By its id, so that a link does not follow its slug to another endpoint.
fn offered<'a>(scope: &ProjectScope<'a>, link: &ConnectLink) -> Result<ConnectorRef<'a>, Refusal> {
    let connector = link.offer.as_ref().and_then(|offer| scope.connector_by_id(offer.connector)).ok_or_else(no_link)?;
    scope.admits(&connector).or_else(|denial: Denial| if scope.manages() { Ok(()) } else { Err(denial) })?;
    Ok(connector)
}

fn no_link() -> Refusal {
    Refusal::not_found("connect link")
}
