//! What whoever holds the master key can do without signing in: `bootstrap` and `recover`. Both work beside a running gateway.

use anyhow::{Result, anyhow};
use clap::Args;
use commands::{Gateway, Links};
use domain::Refusal;
use secrecy::SecretString;

use super::{DEFAULT_LISTEN, DEFAULT_TIMEOUT, Storage, open_gateway};
use crate::input;
use crate::output::Output;

#[derive(Args)]
pub struct Bootstrap {
    #[command(flatten)]
    person: Person,
}

#[derive(Args)]
pub struct Recover {
    #[command(flatten)]
    person: Person,
    /// Someone else may have been in the account: also revoke its tokens, end its sessions and unlink its OpenID identity
    #[arg(long, env = "BEEUNI_COMPROMISED", value_parser = clap::builder::BoolishValueParser::new())]
    compromised: bool,
}

#[derive(Args)]
struct Person {
    #[command(flatten)]
    storage: Storage,
    /// The person's email address
    #[arg(long, env = "BEEUNI_EMAIL")]
    email: String,
    /// Read the password from standard input, which is also what happens without a terminal
    #[arg(long, env = "BEEUNI_PASSWORD_STDIN", value_parser = clap::builder::BoolishValueParser::new())]
    password_stdin: bool,
}

impl Bootstrap {
    pub async fn run(self, output: Output) -> Result<()> {
        let made =
            self.person.on_gateway(async |gateway, email, password| gateway.bootstrap(email, password).await).await?;
        output.show(&made, |made| {
            let ids = format!("Organisation: {}\nProject:      {}\nUser:         {}", made.account_id, made.project_id, made.user_id);
            format!("{ids}\nToken:        {}\n\nThe token is shown only now. It can change policy, so keep it away from agents.", made.token)
        });
        Ok(())
    }
}

impl Recover {
    pub async fn run(self, output: Output) -> Result<()> {
        self.person
            .on_gateway(async |gateway, email, password| gateway.recover(email, password, self.compromised).await)
            .await?;
        output.done(format_args!("{} has a new password, and is signed out of every browser.", self.person.email));
        Ok(())
    }
}

impl Person {
    async fn on_gateway<T>(
        &self,
        work: impl AsyncFnOnce(&Gateway, &str, SecretString) -> Result<T, Refusal>,
    ) -> Result<T> {
        let password = input::secret("New password")?;
        let links = Links::parse(&format!("http://{DEFAULT_LISTEN}")).map_err(|why| anyhow!(why))?;
        let gateway = open_gateway(self.storage.open().await?, links, None, Vec::new(), DEFAULT_TIMEOUT).await?;
        let done = work(&gateway, &self.email, password).await;
        gateway.close().await;
        Ok(done?)
    }
}
