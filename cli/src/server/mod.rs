//! `beeuni serve`, and the other commands that open the log themselves.

mod listen;
mod operator;
mod storage;

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use commands::{Clock, Gateway, Links};
use ipnet::IpNet;
pub use listen::{listen, serve_until, stop_signal};
pub use operator::{Bootstrap, Recover};
use providers::egress::Guard;
use providers::{OpenIdClient, Outbound};
use secrecy::SecretString;
use storage::Storage;
use store::Log;

use crate::output::say;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8787";
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    storage: Storage,
    /// The address to listen on
    #[arg(long, env = "BEEUNI_LISTEN", default_value = DEFAULT_LISTEN, value_name = "ADDRESS")]
    listen: String,
    /// The origin at which browsers and agents reach the gateway [default: http://<listen>]
    #[arg(long, env = "BEEUNI_PUBLIC_URL", value_name = "URL", value_parser = Links::parse)]
    public_url: Option<Links>,
    /// Admit a range of private addresses, and plain HTTP to it; repeat it, or separate ranges with commas
    #[arg(long, env = "BEEUNI_ALLOW_PRIVATE", value_name = "CIDR", value_delimiter = ',', value_parser = range)]
    allow_private: Vec<IpNet>,
    /// How long an upstream has to answer a call [default: 60]
    #[arg(long, env = "BEEUNI_UPSTREAM_TIMEOUT", value_name = "SECONDS", value_parser = seconds)]
    upstream_timeout: Option<Duration>,
    /// Offer sign-in through this OpenID provider; register <public URL>/sign-in/oidc/callback there
    #[arg(long, env = "BEEUNI_OIDC_ISSUER", value_name = "URL", requires = "oidc_client_id", value_parser = issuer)]
    oidc_issuer: Option<String>,
    #[arg(long, env = "BEEUNI_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// Prefer the variable, since other users of the machine can read a flag
    #[arg(
        long,
        env = "BEEUNI_OIDC_CLIENT_SECRET",
        value_name = "SECRET",
        requires = "oidc_issuer",
        hide_env_values = true
    )]
    oidc_client_secret: Option<SecretString>,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        // Reporting that the operator's log cannot be written, as on a full disk, would panic.
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();
        let stop = stop_signal()?;
        let log = self.storage.open().await?;
        let (listener, address) = listen(&self.listen).await?;
        let links = self.public_url.map_or_else(|| local_links(&self.listen, address), Ok)?;
        let client_secret = self.oidc_client_secret;
        let open_id = self.oidc_issuer.zip(self.oidc_client_id).map(|(issuer, client_id)| OpenIdClient {
            issuer,
            client_id,
            client_secret,
        });
        let gateway =
            open_gateway(log, links, open_id, self.allow_private, self.upstream_timeout.unwrap_or(DEFAULT_TIMEOUT))
                .await?;
        say(format_args!("Beeuni is listening on {address}, as {}", gateway.links().origin()));
        if let Some(link) = gateway.setup_link().await? {
            say(format_args!("\nTo create the first owner, open this link. It works once.\n\n  {link}\n"));
        }
        serve_until(stop, listener, gateway).await;
        Ok(())
    }
}

pub async fn open_gateway(
    log: Log,
    links: Links,
    open_id: Option<OpenIdClient>,
    allowed: Vec<IpNet>,
    timeout: Duration,
) -> Result<Gateway> {
    let outbound = Outbound::new(Guard::new(allowed), timeout).context("cannot set up TLS")?;
    Gateway::open(log, outbound, links, open_id, Clock::system()).await.context("cannot read the log")
}

/// The host as the operator wrote it, with the port that was really bound.
pub fn local_links(listen: &str, bound: SocketAddr) -> Result<Links> {
    let host = listen.rsplit_once(':').map_or(listen, |(host, _)| host);
    Links::parse(&format!("http://{host}:{}", bound.port())).map_err(|why| anyhow!(why))
}

/// Kept as written: a trailing slash makes it another issuer.
fn issuer(text: &str) -> Result<String, String> {
    domain::web_url(text, None).map(|_| text.to_owned()).map_err(|why| format!("it {why}"))
}

fn range(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "expected a range such as 10.0.0.0/8, or one address")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds above 0 and up to 86400")
}
