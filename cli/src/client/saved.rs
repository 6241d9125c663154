//! Which gateway, token and project a command uses: flags, then variables, then what `beeuni login` saved.

use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use domain::{OrganisationId, ProjectId, json};
use projections::organisations::OrganisationList;
use projections::people::ProjectList;
use serde::{Deserialize, Serialize};

use super::Remote;
use crate::input;
use crate::output::Usage;
use crate::server::DEFAULT_LISTEN;

#[derive(Args)]
pub struct Target {
    /// The gateway's URL [default: the saved one, or http://127.0.0.1:8787]
    #[arg(long, global = true, env = "BEEUNI_HOST", value_name = "URL")]
    host: Option<String>,
    /// The project's id [default: the saved one, or the only one]
    #[arg(long, global = true, env = "BEEUNI_PROJECT", value_name = "ID")]
    pub project: Option<ProjectId>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub host: String,
    pub token: String,
    pub project: Option<ProjectId>,
}

impl Target {
    pub fn host(&self) -> Result<String> {
        let host = match &self.host {
            Some(host) => host.clone(),
            None => Saved::load()?.map_or_else(|| format!("http://{DEFAULT_LISTEN}"), |saved| saved.host),
        };
        let url = domain::web_url(&host, None).map_err(|why| Usage(format!("the host {why}")))?;
        Ok(domain::Origin::of(&url).to_string())
    }

    /// A saved token goes only to the host that it was saved for.
    pub fn remote(&self) -> Result<Remote> {
        let host = self.host()?;
        let token = match std::env::var("BEEUNI_TOKEN") {
            Ok(token) => token,
            Err(_) => {
                Saved::of(&host)?
                    .with_context(|| format!("not signed in to {host}; run `beeuni login`, or set BEEUNI_TOKEN"))?
                    .token
            }
        };
        Remote::new(host, Some(&token))
    }

    pub async fn in_project(&self) -> Result<(Remote, ProjectId)> {
        let remote = self.remote()?;
        let chosen = match self.project {
            None => Saved::of(&remote.host)?.and_then(|saved| saved.project),
            chosen => chosen,
        };
        let Some(project) = (if chosen.is_some() { chosen } else { only_project(&remote).await? }) else {
            bail!(Usage("choose a project with `beeuni projects use`, --project or BEEUNI_PROJECT".into()));
        };
        Ok((remote, project))
    }

    pub async fn in_both(&self) -> Result<(Remote, ProjectId, OrganisationId)> {
        let (remote, id) = self.in_project().await?;
        let ProjectList { projects } = remote.get("/v1/projects").await?;
        let project = projects
            .iter()
            .find(|project| project.project_id == id)
            .with_context(|| format!("you cannot open the project {id}"))?;
        Ok((remote, id, project.account_id))
    }

    /// The caller's only organisation, or else that of the project.
    pub async fn in_organisation(&self) -> Result<(Remote, OrganisationId)> {
        let remote = self.remote()?;
        match &remote.get::<OrganisationList>("/v1/accounts").await?.accounts[..] {
            [only] => Ok((remote, only.account_id)),
            _ => Ok((remote, self.in_both().await?.2)),
        }
    }
}

pub async fn only_project(remote: &Remote) -> Result<Option<ProjectId>> {
    let ProjectList { projects } = remote.get("/v1/projects").await?;
    Ok(projects.first().filter(|_| projects.len() == 1).map(|project| project.project_id))
}

impl Saved {
    pub fn of(host: &str) -> Result<Option<Self>> {
        Ok(Self::load()?.filter(|saved| saved.host == host))
    }

    fn path() -> Option<PathBuf> {
        let configured = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Some(configured.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("beeuni/login.json"))
    }

    fn load() -> Result<Option<Self>> {
        let Some(path) = Self::path().filter(|path| path.exists()) else { return Ok(None) };
        serde_json::from_str(&input::text_file(&path)?)
            .with_context(|| format!("{} is damaged; delete it, and run `beeuni login`", path.display()))
    }

    /// Only its owner can read the file.
    pub fn save(&self) -> Result<PathBuf> {
        let path = Self::path().context("there is no home folder to save the token in; set XDG_CONFIG_HOME")?;
        let folder = path.with_file_name("");
        let written = || -> std::io::Result<()> {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            writeln!(file, "{}", json::to_string(self))?;
            Ok(file.persist(&path).map(drop)?)
        };
        written().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
