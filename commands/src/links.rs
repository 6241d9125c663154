//! The links that the gateway hands out. They come from its public URL, never from a request's `Host`.

use domain::{ConnectLinkId, ExecutionId, Origin, ProjectId, web_url};

#[derive(Clone, Debug)]
pub struct Links {
    origin: Origin,
}

impl Links {
    pub fn parse(public_url: &str) -> Result<Self, String> {
        let url = web_url(public_url, None).map_err(|why| format!("the public URL {why}"))?;
        if url.path() != "/" || url.query().is_some() {
            return Err(
                "the public URL must be an origin, such as https://beeuni.example.com, with no path or query".into()
            );
        }
        Ok(Self { origin: Origin::of(&url) })
    }

    pub fn origin(&self) -> &str {
        self.origin.as_str()
    }

    pub fn is_https(&self) -> bool {
        self.origin().starts_with("https:")
    }

    pub fn mcp(&self) -> String {
        format!("{}/v1/mcp", self.origin)
    }

    pub fn approval(&self, project: ProjectId, call: ExecutionId) -> String {
        format!("{}/projects/{project}/approvals/{call}", self.origin)
    }

    pub(crate) fn connect(&self, project: ProjectId, link: ConnectLinkId) -> String {
        format!("{}/projects/{project}/connect/{link}", self.origin)
    }

    pub(crate) fn invite(&self, token: &str) -> String {
        format!("{}/invite?token={token}", self.origin)
    }

    pub fn open_id_callback(&self) -> String {
        format!("{}/sign-in/oidc/callback", self.origin)
    }

    pub(crate) fn setup(&self, token: &str) -> String {
        format!("{}/setup?token={token}", self.origin)
    }
}
