//! `beeuni apply`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use commands::Applied;
use projections::connectors::{ConnectorStatus, ConnectorView};
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

use super::Refused;
use super::connectors::listing;
use super::saved::Target;
use crate::input;
use crate::output::{Exit, Output, remark};

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    target: Target,
    /// The manifest, or - for standard input
    #[arg(short, long, default_value = "beeuni.yaml")]
    file: PathBuf,
}

impl Apply {
    pub async fn run(self, output: Output) -> Result<Exit> {
        let manifest = input::file(&self.file)?;
        let (remote, project) = self.target.in_project().await?;
        let request = remote
            .request(Method::PUT, &format!("/v1/projects/{project}/manifest"))
            .header(CONTENT_TYPE, "application/yaml");
        match remote.json::<Applied>(request.body(manifest)).await {
            Ok(applied) => {
                let warnings: String = applied.warnings.iter().map(|warning| format!("\nwarning: {warning}")).collect();
                output.show(&applied, |applied| {
                    format!("Applied revision {}.\n\n{}{warnings}", applied.list.revision, listing(&applied.list))
                });
                // A suspension is what the manifest asked for. A catalogue that could not be read is not.
                let unread = |view: &ConnectorView| {
                    view.status == ConnectorStatus::Error
                        && view.error.as_ref().is_some_and(|error| error.code != "connector_suspended")
                };
                let mut exit = Exit::Success;
                for view in applied.list.connectors.iter().filter(|view| unread(view)) {
                    remark(format_args!(
                        "error: the manifest is applied, but the actions of `{}` could not be read",
                        view.slug
                    ));
                    exit = Exit::Failure;
                }
                Ok(exit)
            }
            Err(error) => {
                let problems = error
                    .downcast_ref::<Refused>()
                    .map(|refused| &refused.problems)
                    .filter(|problems| !problems.is_empty() && !output.json);
                let Some(problems) = problems else { return Err(error) };
                for problem in problems {
                    remark(format_args!(
                        "{}:{}:{}: {}",
                        self.file.display(),
                        problem.line,
                        problem.column,
                        problem.message
                    ));
                }
                remark("error: the manifest is invalid, and nothing was changed");
                Ok(Exit::Failure)
            }
        }
    }
}
