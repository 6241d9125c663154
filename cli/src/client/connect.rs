//! `beeuni connectors connect`.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use commands::NewLink;
use domain::catalog::escape;
use domain::connection::OwnerType;
use domain::{ConnectLinkId, ProjectId};
use projections::links::{LinkStatus, LinkView};

use super::Remote;
use crate::output::{Exit, Output, parsed, remark};

const POLL: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Connect {
    #[arg(required_unless_present = "status")]
    slug: Option<String>,
    /// Who the account is for: `member`, which is private to whoever opens the link, or `project`
    #[arg(long, value_parser = parsed::<OwnerType>)]
    owner: Option<OwnerType>,
    /// A name to suggest for the account
    #[arg(long)]
    label: Option<String>,
    /// Look up an earlier link, such as a denial's `connect_link_id`; exits with 3 while it is unused
    #[arg(long, value_name = "LINK_ID", conflicts_with_all = ["slug", "owner", "label"])]
    status: Option<ConnectLinkId>,
    /// Wait until the account has been added, and print its label
    #[arg(long)]
    wait: bool,
}

impl Connect {
    pub async fn run(self, remote: &Remote, project: ProjectId, output: Output) -> Result<Exit> {
        let root = format!("/v1/connectors/projects/{project}");
        let look_up = async |id| remote.get::<LinkView>(&format!("{root}/connect-links/{id}")).await;
        let mut link = match self.status {
            Some(id) => look_up(id).await?,
            None => {
                let path = format!("{root}/connectors/{}/connect-links", escape(&self.slug.unwrap_or_default()));
                remote.post(&path, &NewLink { owner_type: self.owner, label: self.label }).await?
            }
        };
        if self.wait && link.status == LinkStatus::Pending {
            remark(format_args!("Waiting for someone to add an account at {}", link.url));
        }
        while self.wait && link.status == LinkStatus::Pending {
            tokio::time::sleep(POLL).await;
            link = look_up(link.link_id).await?;
        }
        if link.status == LinkStatus::Expired {
            bail!("the link expired unused; make a new one");
        }
        output.show(&link, |link| match &link.account {
            Some(account) => format!("Connected. Call {} as the account `{}`.", link.connector, account.label.as_str()),
            None => link.url.clone(),
        });
        Ok(if self.status.is_some() && link.account.is_none() { Exit::Pending } else { Exit::Success })
    }
}
