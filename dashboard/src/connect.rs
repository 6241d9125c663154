//! The page behind a denial's `connect_url`: a person enters the credential, so that the agent never sees it.

use api::extract::Path;
use askama::Template;
use axum::extract::State;
use commands::{Gateway, NewConnection};
use domain::ProjectId;
use domain::connection::OwnerType;
use projections::connectors::ConnectorView;
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::{Page, Posted, Visitor, filters, render, render_refused};

#[derive(Template)]
#[template(path = "connect.html")]
struct Connect<'a> {
    visitor: &'a Visitor,
    connector: &'a ConnectorView,
    label: &'a str,
    shared: bool,
    error: Option<&'a str>,
    done: bool,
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
    Path((project, slug)): Path<(ProjectId, String)>,
) -> Page {
    let connector = gateway.connector(&visitor.caller, project, &slug).await?.connector;
    Ok(render(&Connect {
        visitor: &visitor,
        connector: &connector,
        label: &connector.name,
        shared: false,
        error: None,
        done: false,
    }))
}

pub async fn submit(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path((project, slug)): Path<(ProjectId, String)>,
    Posted(form): Posted<Account>,
) -> Page {
    let connector = gateway.connector(&visitor.caller, project, &slug).await?.connector;
    let Account { label, owner_type, credential } = form;
    let request =
        NewConnection { connector: slug, owner_type, label: Some(label.clone()), credential: Some(credential) };
    let page = Connect {
        visitor: &visitor,
        connector: &connector,
        label: &label,
        shared: owner_type == OwnerType::Project,
        error: None,
        done: true,
    };
    Ok(match gateway.add_connection(&visitor.caller, project, request).await {
        Ok(_) => render(&page),
        Err(refusal) => render_refused(&refusal, &Connect { error: Some(&refusal.message), done: false, ..page }),
    })
}
