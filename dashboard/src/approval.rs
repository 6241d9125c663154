//! The approval page: everything about one held call, and the two buttons.

use api::extract::Path;
use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use commands::Gateway;
use domain::call::{Choice, Status};
use domain::{ExecutionId, ProjectId};
use projections::calls::ApprovalView;
use serde::Deserialize;

use crate::arguments::{Mark, marks};
use crate::page::{Page, Posted, Visitor, filters, render, render_refused};

#[derive(Template)]
#[template(path = "approval.html")]
struct Approval<'a> {
    visitor: &'a Visitor,
    view: &'a ApprovalView,
    note: &'a str,
    error: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Decision {
    decision: Choice,
    #[serde(default)]
    note: String,
}

pub async fn show(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path((project, call)): Path<(ProjectId, ExecutionId)>,
) -> Page {
    let view = gateway.approval(&visitor.caller, project, call).await?;
    Ok(render(&Approval { visitor: &visitor, view: &view, note: "", error: None }))
}

pub async fn submit(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path((project, call)): Path<(ProjectId, ExecutionId)>,
    Posted(form): Posted<Decision>,
) -> Page {
    let note = form.note.replace("\r\n", "\n");
    let Err(refusal) = gateway.decide(&visitor.caller, project, call, form.decision, Some(&note)).await else {
        return Ok(Redirect::to(&gateway.links().approval(project, call)).into_response());
    };
    let view = gateway.approval(&visitor.caller, project, call).await?;
    Ok(render_refused(
        &refusal,
        &Approval { visitor: &visitor, view: &view, note: &note, error: Some(&refusal.message) },
    ))
}

impl Approval<'_> {
    fn is_pending(&self) -> bool {
        self.view.call.status == Status::PendingApproval
    }

    fn risk(&self) -> &'static str {
        self.view.risk.into()
    }

    /// The badge's style and words, and what they mean.
    fn standing(&self) -> (&'static str, &'static str, &'static str) {
        match self.view.call.status {
            Status::PendingApproval => {
                ("wait", "Needs a decision", "Nothing has been sent. An approval covers only this exact call, once.")
            }
            Status::Approved => {
                ("good", "Approved", "It runs when the agent repeats the call. Tell the agent to go on.")
            }
            Status::Denied => ("bad", "Denied", "Nothing was sent."),
            Status::Expired => ("", "Expired", "Nothing was sent. The agent has to ask again."),
            Status::Running => ("good", "Running", "The call was approved, and is under way."),
            Status::Succeeded => ("good", "Succeeded", "The call was approved, and has run."),
            Status::Failed => ("bad", "Failed", "The call was approved, and failed."),
            Status::OutcomeUnknown => (
                "wait",
                "Outcome unknown",
                "The call was approved and sent, but no answer came. Check with the service.",
            ),
        }
    }
}
