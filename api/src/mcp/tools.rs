//! The tools. `tools.json` describes them to clients.

use std::sync::LazyLock;

use commands::{Call, Gateway};
use domain::access::{CallRequest, Caller};
use domain::json::Object;
use domain::{ProjectId, Refusal};
use projections::accounts::AccountUsed;
use projections::connectors::{ActionView, ConnectorView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::result::ToolResult;

pub static LIST: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("tools.json")).unwrap_or_default());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListConnectors {
    project_id: ProjectId,
    connector: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchActions {
    project_id: ProjectId,
    query: Option<String>,
    connector: Option<String>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DescribeAction {
    project_id: ProjectId,
    tool: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CallConnector {
    project_id: ProjectId,
    tool: String,
    args: Option<Object>,
    account: Option<String>,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Connectors {
    connectors: Vec<WithAccounts>,
}

#[derive(Serialize)]
struct WithAccounts {
    #[serde(flatten)]
    connector: ConnectorView,
    accounts: Vec<Account>,
    has_more_accounts: bool,
}

/// What a model needs in order to choose one.
#[derive(Serialize)]
struct Account {
    #[serde(flatten)]
    account: AccountUsed,
    is_default: bool,
    connected_as: Option<String>,
}

#[derive(Serialize)]
struct Described<'a> {
    tool: &'a str,
    #[serde(flatten)]
    action: ActionView<'a>,
}

/// None if there is no such tool.
pub async fn call(
    gateway: &Gateway,
    caller: Caller,
    name: &str,
    arguments: &str,
) -> Result<Option<ToolResult>, Refusal> {
    if name != "call_connector" {
        return Box::pin(browse(gateway, &caller, name, arguments)).await;
    }
    let CallConnector { project_id, tool, args, account, reason } = parse(arguments)?;
    let (connector, action) = split(&tool)?;
    let request = CallRequest {
        connector: connector.to_owned(),
        action: action.to_owned(),
        args: args.unwrap_or_default(),
        account,
    };
    let result = gateway.call(Call { caller, project: project_id, request, context: reason }).await?;
    Ok(Some(ToolResult::of_call(result)))
}

async fn browse(
    gateway: &Gateway,
    caller: &Caller,
    name: &str,
    arguments: &str,
) -> Result<Option<ToolResult>, Refusal> {
    Ok(Some(match name {
        "list_projects" => ToolResult::of(&gateway.projects(caller).await?),
        "list_connectors" => {
            let ListConnectors { project_id, connector: only } = parse(arguments)?;
            let listed = gateway.connectors_with_accounts(caller, project_id, only.as_deref()).await?;
            let connectors = listed.into_iter().map(|(mut connector, list)| {
                if only.is_none() {
                    connector.warnings.clear();
                }
                let accounts = list.accounts.into_iter().map(|view| Account {
                    account: view.account,
                    is_default: view.is_default,
                    connected_as: view.connected_as,
                });
                WithAccounts { connector, accounts: accounts.collect(), has_more_accounts: list.next_cursor.is_some() }
            });
            ToolResult::of(&Connectors { connectors: connectors.collect() })
        }
        "search_connector_actions" => {
            let SearchActions { project_id, query, connector, limit } = parse(arguments)?;
            ToolResult::of(
                &gateway
                    .search_actions(caller, project_id, &query.unwrap_or_default(), connector.as_deref(), limit)
                    .await?,
            )
        }
        "describe_connector_action" => {
            let DescribeAction { project_id, tool } = parse(arguments)?;
            let (connector, action) = split(&tool)?;
            let shelf = gateway.shelf(caller, project_id, Some(connector)).await?;
            ToolResult::of(&Described { tool: &tool, action: shelf.action(connector, action)? })
        }
        _ => return Ok(None),
    }))
}

/// The whole message has passed the limits on JSON already.
fn parse<T: DeserializeOwned>(arguments: &str) -> Result<T, Refusal> {
    serde_json::from_str(arguments).map_err(|cause| {
        Refusal::invalid(
            "invalid_request",
            format!(
                "The tool's arguments are not as its schema says: {cause}. A `project_id` comes from list_projects."
            ),
        )
    })
}

fn split(tool: &str) -> Result<(&str, &str), Refusal> {
    let message = "`tool` must be <connector>.<action>, as search_connector_actions gives it.";
    tool.split_once('.').ok_or_else(|| Refusal::invalid("invalid_request", message))
}
