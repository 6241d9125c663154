//! `beeuni tokens`.

use anyhow::Result;
use clap::{Args, Subcommand};
use commands::{IssuedToken, NewToken};
use domain::identity::Scope;
use domain::{Time, TokenId};
use projections::people::TokenList;

use super::saved::Target;
use crate::output::{Output, parsed, remark, table, word};

const PATH: &str = "/v1/accounts/tokens";

#[derive(Args)]
pub struct Tokens {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a personal token, and print it
    New {
        name: String,
        /// `connector:execute` can only find and call connectors, and is the one for agents; `beeuni` can do all that you can
        #[arg(long, default_value = "beeuni", value_parser = parsed::<Scope>)]
        scope: Scope,
        /// When it stops working, such as 2030-01-31T09:00:00Z [default: never]
        #[arg(long, value_name = "TIME")]
        expires: Option<Time>,
    },
    /// List your personal tokens
    Ls,
    /// Revoke a personal token
    Rm { token_id: TokenId },
}

impl Tokens {
    pub async fn run(self, output: Output) -> Result<()> {
        let remote = self.target.remote()?;
        match self.command {
            Command::New { name, scope, expires } => {
                output.show(
                    &remote.post::<IssuedToken>(PATH, &NewToken { name, scope, expires_at: expires }).await?,
                    |issued| issued.token.clone(),
                );
                if scope == Scope::Full && !output.json {
                    remark(
                        "This token can change policy. For an agent, start a session, or use --scope connector:execute.",
                    );
                }
            }
            Command::Ls => output.show(&remote.get::<TokenList>(PATH).await?, |list| {
                let rows = list.tokens.iter().map(|token| {
                    let expires = token.expires_at.map_or_else(|| "never".into(), |time| time.to_string());
                    [token.name.clone(), word(token.scope), expires, token.token_id.to_string()]
                });
                table(["NAME", "SCOPE", "EXPIRES", "ID"], rows)
            }),
            Command::Rm { token_id } => {
                remote.delete(&format!("{PATH}/{token_id}")).await.map(|()| output.done("Revoked."))?
            }
        }
        Ok(())
    }
}
