//! `beeuni`: the gateway and its command line, in one binary.

mod client;
mod demo;
mod input;
mod output;
mod server;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use output::{Exit, Output};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A gateway through which AI agents use outside tools without holding their credentials.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 success, 1 failure or denial, 2 bad usage, 3 pending approval.")]
struct Cli {
    /// Print JSON for programs, in place of text for people
    #[arg(long, global = true, env = "BEEUNI_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway
    Serve(server::Serve),
    /// Make the first owner, organisation, project and token
    Bootstrap(server::Bootstrap),
    /// Give a locked-out person a new password, as the operator
    Recover(server::Recover),
    /// Try a disposable gateway with a sample service
    Demo(demo::Demo),
    /// Sign in to a gateway, and save the token
    Login(client::Login),
    /// Apply a manifest to the project
    Apply(client::Apply),
    /// List, connect and call connectors
    Connectors(client::Connectors),
    /// Grant and revoke roles, and see who can use what
    Access(client::Access),
    /// Start, list and end agents' sessions
    Sessions(client::Sessions),
    /// See the calls that wait for your approval
    Review(client::Review),
    /// Invite, list and remove people
    Members(client::Members),
    /// Make groups of people
    Groups(client::Groups),
    /// Make callers that are not people
    ServiceAccounts(client::ServiceAccounts),
    /// List, create and choose projects
    Projects(client::Projects),
    /// Show who the gateway takes you for
    Whoami(client::Whoami),
    /// Make, list and revoke personal tokens
    Tokens(client::Tokens),
}

fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let output = Output { json };
    let _ = providers::egress::tls_provider().install_default();
    let mut runtime = match command {
        Command::Serve(_) | Command::Demo(_) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let result = runtime.enable_all().build().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run(command, output));
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| output.report(&error)).into()
}

async fn run(command: Command, output: Output) -> anyhow::Result<Exit> {
    match command {
        Command::Serve(serve) => serve.run().await?,
        Command::Bootstrap(bootstrap) => bootstrap.run(output).await?,
        Command::Demo(demo) => demo.run().await?,
        Command::Login(login) => login.run(output).await?,
        Command::Apply(apply) => return apply.run(output).await,
        Command::Connectors(connectors) => return connectors.run(output).await,
        Command::Recover(command) => command.run(output).await?,
        Command::Access(command) => command.run(output).await?,
        Command::Sessions(command) => command.run(output).await?,
        Command::Review(command) => command.run(output).await?,
        Command::Members(command) => command.run(output).await?,
        Command::Groups(command) => command.run(output).await?,
        Command::ServiceAccounts(command) => command.run(output).await?,
        Command::Projects(command) => command.run(output).await?,
        Command::Whoami(command) => command.run(output).await?,
        Command::Tokens(tokens) => tokens.run(output).await?,
    }
    Ok(Exit::Success)
}
