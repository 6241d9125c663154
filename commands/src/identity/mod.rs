//! Who is calling: set-up, sign-in and tokens.

mod bootstrap;
mod change_password;
mod open_id;
mod passwords;
mod sign_in;
mod throttle;
mod tokens;

pub use bootstrap::Bootstrapped;
use domain::Refusal;
use domain::access::{Caller, Presented};
pub(crate) use open_id::identity_taken;
pub use open_id::{Intent, OPEN_ID_ATTEMPT_LASTS, OpenIdReply};
pub(crate) use passwords::Passwords;
use projections::people::{self, Me, ProjectList};
pub(crate) use sign_in::sign_in_as;
pub use sign_in::{SIGN_IN_LASTS, SignedIn};
pub use tokens::{IssuedToken, NewToken, hash_token};
pub(crate) use tokens::{issue, new_token, revoke};

use crate::Gateway;

impl Gateway {
    /// A token that this node knows needs no query here: whatever the caller goes on to do checks it against the log.
    pub async fn identify(&self, presented: Presented) -> Result<Caller, Refusal> {
        let known = self.0.live.read().model.authenticate(presented, self.now());
        match known {
            Ok(caller) => Ok(caller),
            Err(_) => Box::pin(self.read(|state, now| state.model.authenticate(presented, now))).await,
        }
    }

    pub async fn me(&self, caller: &Caller) -> Result<Me, Refusal> {
        self.read(|state, now| people::me(state, caller, now)).await
    }

    pub async fn projects(&self, caller: &Caller) -> Result<ProjectList, Refusal> {
        self.read(|state, now| people::projects(&state.model, caller, now)).await
    }
}
