//! `beeuni login`: trades a password for a personal token, or takes a token, and saves it.

use anyhow::{Context, Result};
use clap::Args;
use commands::IssuedToken;
use projections::people::Me;
use reqwest::Method;
use reqwest::header::{COOKIE, ORIGIN, SET_COOKIE};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::Remote;
use super::saved::{Saved, Target, only_project};
use crate::input;
use crate::output::{Output, Usage};

#[derive(Args)]
pub struct Login {
    #[command(flatten)]
    target: Target,
    /// Your email address; the password is asked for, or read from standard input
    #[arg(long)]
    email: Option<String>,
    /// Read the password from standard input, which is also what happens without a terminal
    #[arg(long, requires = "email")]
    password_stdin: bool,
    /// Read a personal token from standard input, in place of signing in
    #[arg(long, conflicts_with = "email")]
    token_stdin: bool,
}

impl Login {
    pub async fn run(self, output: Output) -> Result<()> {
        let host = self.target.host()?;
        let token = match self.token_stdin {
            true => input::secret("Token")?.expose_secret().trim().to_owned(),
            false => {
                let email = if self.email.is_some() { self.email } else { input::ask("Email")? };
                exchange(
                    &Remote::new(host.clone(), None)?,
                    &email.ok_or(Usage("give --email or --token-stdin".into()))?,
                )
                .await?
            }
        };
        let remote = Remote::new(host.clone(), Some(&token))?;
        let me: Me = remote.get("/v1/me").await?;
        let project = match self.target.project {
            None => only_project(&remote).await?,
            chosen => chosen,
        };
        let path = Saved { host: host.clone(), token, project }.save()?;
        let summary = json!({"host": host, "principal": me.who, "project_id": project});
        output.show(&summary, |_| {
            format!("Signed in to {host} as {}. The token is in {}.", me.who.principal_name, path.display())
        });
        Ok(())
    }
}

/// The browser session that this takes is ended at once: it could approve calls, and a saved token cannot.
async fn exchange(remote: &Remote, email: &str) -> Result<String> {
    let password = input::secret("Password")?;
    let login = remote
        .request(Method::POST, "/v1/auth/login")
        .json(&json!({"email": email, "password": password.expose_secret()}));
    let reply = remote.send(login).await?;
    let cookie = reply.headers().get(SET_COOKIE).and_then(|cookie| cookie.to_str().ok()?.split(';').next());
    let cookie = cookie.context("the gateway set no cookie")?.to_owned();
    let origin = reply.json::<Value>().await?["origin"].as_str().unwrap_or(&remote.host).to_owned();
    let as_browser = |path| remote.request(Method::POST, path).header(COOKIE, &cookie).header(ORIGIN, &origin);
    let issued =
        remote.json::<IssuedToken>(as_browser("/v1/accounts/tokens").json(&json!({"name": "Command line"}))).await;
    let signed_out = remote.send(as_browser("/v1/auth/logout")).await;
    issued.and_then(|issued| signed_out.map(|_| issued.token))
}
