//! `beeuni demo`: a gateway in a temporary folder, a sample service, and three calls made as an agent would.

mod service;

use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use commands::{Gateway, IssuedToken};
use domain::{Digest, ProjectId};
use reqwest::Method;
use serde_json::{Value, json};
use store::{Database, Location, Log, MasterKey};

use crate::client::Remote;
use crate::output::say;
use crate::server::{DEFAULT_TIMEOUT, listen, local_links, open_gateway, serve_until, stop_signal};

const EMAIL: &str = "demo@example.com";

#[derive(Args)]
pub struct Demo {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:0", value_name = "ADDRESS")]
    listen: String,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let (stop, folder) = (stop_signal()?, tempfile::Builder::new().prefix("beeuni-demo-").tempdir()?);
        let database = Database::connect(&Location::Sqlite(folder.path().join("beeuni.db"))).await?;
        let log = Log::open(database, &MasterKey::generate()).await?;
        let (listener, address) = listen(&self.listen).await?;
        let loopback = std::net::IpAddr::from(std::net::Ipv4Addr::LOCALHOST).into();
        let gateway =
            open_gateway(log, local_links(&self.listen, address)?, None, vec![loopback], DEFAULT_TIMEOUT).await?;
        let mut shown = Ok(());
        let until = async {
            tokio::select! {
                () = stop => {}
                Err(error) = tour(&gateway) => shown = Err(error),
            }
        };
        serve_until(until, listener, gateway.clone()).await;
        shown
    }
}

async fn tour(gateway: &Gateway) -> Result<()> {
    let (origin, password) = (gateway.links().origin(), random_text());
    let made = gateway.bootstrap(EMAIL, password.as_str().into()).await?;
    let (owner, project) = (Remote::new(origin.to_owned(), Some(&made.token))?, made.project_id);
    let manifest = connect_sample_service(&owner, project).await?;
    let token = owner
        .request(Method::POST, "/v1/accounts/tokens")
        .json(&json!({"name": "Demo agent", "scope": "connector:execute"}));
    let IssuedToken { token, .. } = owner.json(token).await?;
    let agent = Remote::new(origin.to_owned(), Some(&token))?;
    say(format_args!("A disposable gateway is running at {origin}, with this manifest:\n\n{manifest}"));
    say("The sample CRM's API key is in the gateway's vault. An agent that has never seen it makes three calls.\n");

    let allowed = call(&agent, project, "get_contact", json!({"id": "42"})).await?;
    say(format_args!("1. Allowed  crm.get_contact\n   {}\n", allowed["data"]));
    let blocked = call(&agent, project, "delete_contact", json!({"id": "42"})).await?;
    say(format_args!(
        "2. Blocked  crm.delete_contact\n   {}: {}\n",
        text(&blocked, "reason")?,
        text(&blocked, "hint")?
    ));
    let email = json!({"body": {"to": ["billing@example.com"], "subject": "Your invoice", "text": "Hello,\n\nInvoice 1042 is due on Friday."}});
    let held = call(&agent, project, "send_email", email.clone()).await?;
    say(format_args!("3. Held     crm.send_email\n   Approve or deny it at {}\n", text(&held, "approval_url")?));

    let mcp = gateway.links().mcp();
    say(format_args!("Sign in there as\n   Email:    {EMAIL}\n   Password: {password}\n"));
    say(format_args!(
        "Attach an MCP client. Its token can only find and call connectors.\n   claude mcp add --transport http beeuni {mcp} --header \"Authorization: Bearer {token}\""
    ));
    say(format_args!(
        "   {}\n",
        json!({"mcpServers": {"beeuni": {"url": mcp, "headers": {"Authorization": format!("Bearer {token}")}}}})
    ));
    say(format_args!(
        "Use the command line, or read the audit feed, as the owner.\n   export BEEUNI_HOST={origin} BEEUNI_TOKEN={}",
        made.token
    ));
    say(format_args!(
        "   beeuni connectors show crm\n   curl -H \"Authorization: Bearer $BEEUNI_TOKEN\" {origin}/v1/accounts/{}/audit\n",
        made.account_id
    ));
    say("Press Ctrl-C to stop. Everything is then deleted.");

    let status = format!("/v1/projects/{project}/calls/{}", text(&held, "execution_id")?);
    while agent.get::<Value>(&status).await?["status"] == "pending_approval" {
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    say(format_args!(
        "\nThe held call was decided, and the agent repeated it:\n   {}",
        call(&agent, project, "send_email", email).await?
    ));
    Ok(())
}

/// Returns the manifest.
async fn connect_sample_service(owner: &Remote, project: ProjectId) -> Result<String> {
    let key = random_text();
    let service = service::start(&key).await?;
    let manifest = format!(
        "   policy: {{ default_mode: risk }}
   connectors:
     - slug: crm
       name: Sample CRM
       provider: openapi
       spec: http://{service}/openapi.yaml
       auth: {{ type: bearer }}
       policies:
         - {{ match: 'delete_*', action: block }}
"
    );
    owner.send(owner.request(Method::PUT, &format!("/v1/projects/{project}/manifest")).body(manifest.clone())).await?;
    let account =
        json!({"connector": "crm", "owner_type": "project", "label": "Sales team", "credential": {"value": key}});
    owner.send(owner.request(Method::POST, &format!("/v1/projects/{project}/connections")).json(&account)).await?;
    Ok(manifest)
}

async fn call(agent: &Remote, project: ProjectId, action: &str, args: Value) -> Result<Value> {
    let body = json!({"connector": "crm", "action": action, "args": args, "approval_context": "Reminding the customer of an open invoice."});
    Ok(agent
        .exchange(agent.request(Method::POST, &format!("/v1/connectors/projects/{project}/call")).json(&body))
        .await?
        .json()
        .await?)
}

fn text<'a>(result: &'a Value, key: &str) -> Result<&'a str> {
    result[key].as_str().with_context(|| format!("the demo's call did not go as planned: {result}"))
}

fn random_text() -> String {
    Digest(store::random()).to_string().chars().filter(char::is_ascii_alphanumeric).take(20).collect()
}
