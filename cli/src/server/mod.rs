//! The commands that open the log themselves: `serve` and `bootstrap`.

mod listen;
mod storage;

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use commands::{Clock, Gateway, Links};
use ipnet::IpNet;
pub use listen::{listen, serve_until, stop_signal};
use providers::Outbound;
use providers::egress::Guard;
pub use storage::Storage;
use store::Log;

use crate::input;
use crate::output::{Output, say};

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
}

#[derive(Args)]
pub struct Bootstrap {
    #[command(flatten)]
    storage: Storage,
    /// The owner's email address
    #[arg(long, env = "BEEUNI_EMAIL")]
    email: String,
    /// Read the password from standard input, which is also what happens without a terminal
    #[arg(long, env = "BEEUNI_PASSWORD_STDIN", value_parser = clap::builder::BoolishValueParser::new())]
    password_stdin: bool,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        // Reporting that the operator's log cannot be written, as on a full disk, would panic.
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();
        let stop = stop_signal()?;
        let log = self.storage.open().await?;
        let (listener, address) = listen(&self.listen).await?;
        let links = self.public_url.map_or_else(|| local_links(&self.listen, address), Ok)?;
        let gateway =
            open_gateway(log, links, self.allow_private, self.upstream_timeout.unwrap_or(DEFAULT_TIMEOUT)).await?;
        say(format_args!("Beeuni is listening on {address}, as {}", gateway.links().origin()));
        if let Some(link) = gateway.setup_link().await? {
            say(format_args!("\nTo create the first owner, open this link. It works once.\n\n  {link}\n"));
        }
        serve_until(stop, listener, gateway).await;
        Ok(())
    }
}

impl Bootstrap {
    pub async fn run(self, output: Output) -> Result<()> {
        let password = input::secret("Password")?;
        let links = Links::parse(&format!("http://{DEFAULT_LISTEN}")).map_err(|why| anyhow!(why))?;
        let gateway = open_gateway(self.storage.open().await?, links, Vec::new(), DEFAULT_TIMEOUT).await?;
        let made = gateway.bootstrap(&self.email, password).await;
        gateway.close().await;
        output.show(&made?, |made| {
            let ids = format!("Organisation: {}\nProject:      {}\nUser:         {}", made.account_id, made.project_id, made.user_id);
            format!("{ids}\nToken:        {}\n\nThe token is shown only now. It can change policy, so keep it away from agents.", made.token)
        });
        Ok(())
    }
}

pub async fn open_gateway(log: Log, links: Links, allowed: Vec<IpNet>, timeout: Duration) -> Result<Gateway> {
    let outbound = Outbound::new(Guard::new(allowed), timeout).context("cannot set up TLS")?;
    Gateway::open(log, outbound, links, Clock::system()).await.context("cannot read the log")
}

/// The host as the operator wrote it, with the port that was really bound.
pub fn local_links(listen: &str, bound: SocketAddr) -> Result<Links> {
    let host = listen.rsplit_once(':').map_or(listen, |(host, _)| host);
    Links::parse(&format!("http://{host}:{}", bound.port())).map_err(|why| anyhow!(why))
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
