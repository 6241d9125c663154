//! The access decision: run as this account, hold, or deny. It is the only source of permits.

use super::{
    AccountRef, ConnectorRef, CredentialPermit, Denial, Hold, NoAccount, Permit, ProjectScope, Reason, Request,
};
use crate::catalog::{Action, Binding, Catalog};
use crate::connection::OwnerType;
use crate::connector::{CatalogError, Declared};
use crate::json::{self, Object};
use crate::policy::{self, AccountVariable, Basis, CallerVariable, Judgement, Subject, Verdict};
use crate::{ConnectionId, ConnectorId};

/// How many labels a denial offers.
const OFFERED_ACCOUNTS: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct CallRequest {
    pub connector: String,
    pub action: String,
    pub args: Object,
    /// A connection id, a label, `me` or `project`.
    pub account: Option<String>,
}

#[derive(Debug)]
pub enum Decision {
    Run(Permit),
    Hold(Hold),
    Deny(Denial),
}

/// How far the decision got, for the record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decided {
    pub connector: Option<ConnectorId>,
    pub connection: Option<ConnectionId>,
    pub basis: Option<Basis>,
    /// The connector, if the call was denied for want of any account, and the kind of account that would help.
    pub connectable: Option<(ConnectorId, OwnerType)>,
}

impl<'a> ProjectScope<'a> {
    /// Leaves the arguments in the form in which they were judged.
    pub fn decide(&self, request: &mut CallRequest) -> (Decision, Decided) {
        let mut decided = Decided::default();
        let decision = self.weigh(request, &mut decided).unwrap_or_else(Decision::Deny);
        if let Decision::Deny(Denial { reason: Reason::ConnectorNotConnected, available_accounts, .. }) = &decision
            && available_accounts.as_ref().is_none_or(Vec::is_empty)
        {
            decided.connectable = self
                .connector(&request.connector)
                .filter(ConnectorRef::needs_account)
                .map(|connector| (connector.id, self.nearest_owner()));
        }
        (decision, decided)
    }

    fn weigh(&self, call: &mut CallRequest, decided: &mut Decided) -> Result<Decision, Denial> {
        let connector = self.connector(&call.connector).ok_or_else(|| Denial::no_connector(&call.connector))?;
        decided.connector = Some(connector.id);
        let declared = connector.declared;
        self.admits(&connector)?;
        in_service(declared)?;

        let account = self.account_for(&connector, call.account.as_deref());
        let Some(catalog) = connector.catalog else {
            // A server may list its tools only to an account, and then connecting one is the remedy.
            let wants_account = declared.error.as_ref().is_some_and(|error| error.code == CatalogError::NEEDS_AUTH);
            return Err(account.err().filter(|_| wants_account).unwrap_or_else(|| unreadable(declared)));
        };
        let action = catalog.action(&call.action).ok_or_else(|| Denial::no_action(&call.connector, &call.action))?;
        let account = account?;
        decided.connection = account.map(|account| account.id);

        let request = build(declared, catalog, action, &mut call.args)?;
        let credential = account.map(|account| credential_for(account, request.url())).transpose()?;
        let judgement = self.judge(declared, action, &call.args, account);
        decided.basis = Some(judgement.basis);

        let account = account.map(|found| (found.id, found.account.clone()));
        let permit = Permit { connector_id: connector.id, connector: declared.clone(), account, credential, request };
        match judgement.verdict {
            Verdict::AlwaysRun => Ok(Decision::Run(permit)),
            Verdict::RequireApproval => Ok(Decision::Hold(Hold {
                risk: action.risk,
                self_approval: judgement.self_approval,
                requester: (self.caller.actor(), self.caller.session()),
                action: action.name.clone(),
                catalog: catalog.clone(),
                permit,
            })),
            Verdict::Block => Err(blocked(judgement)),
        }
    }

    fn account_for(
        &self,
        connector: &ConnectorRef<'a>,
        selector: Option<&str>,
    ) -> Result<Option<AccountRef<'a>>, Denial> {
        let slug = &connector.declared.declaration.slug;
        let chosen = match (connector.needs_account(), selector) {
            (false, None) => return Ok(None),
            (false, Some(_)) => Err(NoAccount::NoneUsable),
            (true, _) => self.choose(connector, selector),
        };
        let (reason, hint) = match (chosen, selector) {
            (Ok(account), _) => return Ok(Some(account)),
            (Err(NoAccount::NoneUsable), None) => {
                let hint = format!(
                    "`{slug}` has no account that you can use. Ask the user to open `connect_url`, then call again."
                );
                return Err(Denial::new(Reason::ConnectorNotConnected, hint));
            }
            (Err(NoAccount::NoneUsable), Some(name)) => (
                Reason::ConnectorNotConnected,
                format!(
                    "`{slug}` has no account `{name}` that you can use. Name one of `available_accounts`, or leave `account` out."
                ),
            ),
            (Err(NoAccount::BindingUnusable), _) => (
                Reason::ConnectorNotConnected,
                format!(
                    "This session is bound to an account of `{slug}` that it can no longer use. Ask the user to change the session's scope."
                ),
            ),
            (Err(NoAccount::Ambiguous), _) => (
                Reason::AccountRequired,
                format!(
                    "More than one account of `{slug}` fits. Set `account` to one of `available_accounts`, or to a connection id."
                ),
            ),
        };
        let usable = self.usable_accounts(connector).filter(|found| connector.needs_account() && found.is_connected());
        let labels = usable.take(OFFERED_ACCOUNTS).map(|found| found.account.label.as_str().to_owned());
        Err(Denial { available_accounts: Some(labels.collect()), ..Denial::new(reason, hint) })
    }

    fn judge(
        &self,
        connector: &Declared,
        action: &Action,
        args: &Object,
        account: Option<AccountRef<'_>>,
    ) -> Judgement {
        let account = account.map(|AccountRef { id, account }| AccountVariable {
            id,
            label: account.label.as_str(),
            owner_type: account.owner.kind(),
        });
        let caller = {
            let (actor, agent) = (self.caller.actor(), self.seat.map(|seat| &**seat.agent));
            let email = actor.user().and_then(|user| self.model.user(user)).map(|profile| &profile.email);
            CallerVariable { actor, email, agent, credential_kind: self.caller.kind() }
        };
        let subject = Subject { action: &action.name, args, risk: action.risk, account, caller };
        policy::judge(&self.project().guardrails, &connector.declaration, &subject)
    }
}

fn in_service(connector: &Declared) -> Result<(), Denial> {
    if let Some(notice) = connector.suspension_notice() {
        return Err(Denial::new(Reason::ConnectorSuspended, notice));
    }
    if !connector.declaration.enabled {
        let hint =
            format!("`{}` is disabled. A project manager can enable it in beeuni.yaml.", connector.declaration.slug);
        return Err(Denial::new(Reason::ConnectorDisabled, hint));
    }
    Ok(())
}

fn unreadable(connector: &Declared) -> Denial {
    let (slug, cause) = (&connector.declaration.slug, connector.error.as_ref());
    let blocked = cause.is_some_and(|cause| cause.code == <&str>::from(Reason::EgressBlocked));
    let hint = format!(
        "The actions of `{slug}` could not be read. {} Once that is fixed, apply the manifest again.",
        cause.map_or("", |cause| &cause.message)
    );
    Denial::new(if blocked { Reason::EgressBlocked } else { Reason::ActionNotFound }, hint)
}

fn build(connector: &Declared, catalog: &Catalog, action: &Action, args: &mut Object) -> Result<Request, Denial> {
    let invalid = |why: String| {
        Denial::new(Reason::InvalidArguments, format!("For `{}`, {why}. Check the action's input schema.", action.name))
    };
    action.normalise(args).map_err(invalid)?;
    let settings = &connector.declaration.settings;
    let base = connector.base_url().ok_or_else(|| unreadable(connector))?;
    let request = match &action.binding {
        Binding::Http(operation) => {
            let base = settings.source.stated_url().or(operation.server.as_ref()).unwrap_or(base);
            Request::Http(catalog.request(&action.name, operation, base, &settings.auth, args).map_err(invalid)?)
        }
        Binding::Tool { .. } => {
            let (name, arguments) = (action.name.clone(), json::to_string(args));
            Request::Tool { url: base.to_string(), name, arguments, server: catalog.mcp.clone() }
        }
    };
    if !connector.reaches(request.url()) {
        let hint = format!(
            "`{}` goes to a server other than {}. A project manager can add that server to `allowed_url_prefixes`.",
            action.name, connector.origin
        );
        return Err(Denial::new(Reason::UrlNotAllowed, hint));
    }
    Ok(request)
}

fn credential_for(found: AccountRef<'_>, url: &str) -> Result<CredentialPermit, Denial> {
    CredentialPermit::new(found.account, url).ok_or_else(|| {
        let label = found.account.label.as_str();
        let hint = format!(
            "The credential of `{label}` was stored before this server was allowed. Store it again to use it there."
        );
        Denial::new(Reason::UrlNotAllowed, hint)
    })
}

fn blocked(Judgement { basis, in_doubt, .. }: Judgement) -> Denial {
    let hint = match in_doubt {
        true => format!(
            "The condition of {basis} cannot be evaluated on these arguments, so the call is blocked. Check their names and types."
        ),
        false => format!(
            "This call is blocked by {basis}. That is final: do not retry it or work around it. A project manager can change the policy."
        ),
    };
    Denial::new(Reason::PolicyBlock, hint)
}
