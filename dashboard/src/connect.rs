//! The page behind a connect link: a person enters the credential, so that the agent never sees it.

use api::extract::Path;
use askama::Template;
use axum::extract::State;
use commands::{Gateway, NewConnection};
use domain::connection::OwnerType;
use domain::{ConnectLinkId, ProjectId};
use projections::connectors::ConnectorView;
use projections::links::{LinkStatus, LinkView};
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::{Page, Posted, Visitor, filters, render, render_refused};

#[derive(Template)]
#[template(path = "connect.html")]
struct Connect {
    visitor: Visitor,
    link: LinkView,
    connector: ConnectorView,
    may_share: bool,
    label: String,
    shared: bool,
    error: Option<String>,
    just_connected: bool,
}

#[derive(Deserialize)]
pub struct Account {
    label: String,
    owner_type: OwnerType,
    credential: SecretString,
}

pub async fn show(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path((project, id)): Path<(ProjectId, ConnectLinkId)>,
) -> Page {
    Ok(render(&Connect::open(&gateway, visitor, project, id).await?))
}

pub async fn submit(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path((project, id)): Path<(ProjectId, ConnectLinkId)>,
    Posted(form): Posted<Account>,
) -> Page {
    let Account { label, owner_type, credential } = form;
    let request =
        NewConnection { owner_type, label: Some(label.clone()), principals: Vec::new(), credential: Some(credential) };
    let used = gateway.use_link(&visitor.caller, project, id, request).await;
    let page = Connect::open(&gateway, visitor, project, id).await?;
    Ok(match used {
        Ok(()) => render(&Connect { just_connected: true, ..page }),
        Err(refusal) => render_refused(
            &refusal,
            &Connect { label, shared: owner_type == OwnerType::Project, error: Some(refusal.message.clone()), ..page },
        ),
    })
}

impl Connect {
    async fn open(
        gateway: &Gateway,
        visitor: Visitor,
        project: ProjectId,
        id: ConnectLinkId,
    ) -> Result<Self, domain::Refusal> {
        let (link, connector, may_share) = gateway.open_link(&visitor.caller, project, id).await?;
        let label = link.label.as_ref().map_or(connector.name.as_str(), |label| label.as_str()).to_owned();
        let shared = may_share && link.owner_type == OwnerType::Project;
        Ok(Self { visitor, link, connector, may_share, label, shared, error: None, just_connected: false })
    }
}
