//! The first page: the calls that wait for this person.

use askama::Template;
use axum::extract::State;
use commands::Gateway;
use projections::calls::ApprovalList;
use projections::people::ProjectView;

use crate::page::{Page, Visitor, filters, render};

#[derive(Template)]
#[template(path = "home.html")]
struct Home {
    visitor: Visitor,
    waiting: Vec<(ProjectView, ApprovalList)>,
    mcp_url: String,
}

pub async fn show(State(gateway): State<Gateway>, visitor: Visitor) -> Page {
    let mut waiting = Vec::new();
    for project in gateway.projects(&visitor.caller).await?.projects {
        let list = gateway.approvals(&visitor.caller, project.project_id, None).await?;
        if !list.approvals.is_empty() {
            waiting.push((project, list));
        }
    }
    Ok(render(&Home { visitor, waiting, mcp_url: gateway.links().mcp() }))
}
