//! Who is calling: set-up, sign-in and tokens.

mod bootstrap;
mod passwords;
mod sign_in;
mod throttle;
mod tokens;

pub use bootstrap::Bootstrapped;
use domain::Refusal;
use domain::access::{Caller, Presented};
pub(crate) use passwords::Passwords;
use projections::people::{self, Me, ProjectList};
pub use sign_in::{SIGN_IN_LASTS, SignedIn};
pub use tokens::{IssuedToken, NewToken, hash_token};

use crate::Gateway;

impl Gateway {
    /// A token that this node knows needs no query here: whatever the caller goes on to do checks it against the log.
    pub async fn identify(&self, presented: Presented) -> Result<Caller, Refusal> {
        let known = self.0.live.read().model.authenticate(presented, self.now());
        match known {
            Ok(caller) => Ok(caller),
            Err(_) => Box::pin(self.read(|model, now| model.authenticate(presented, now))).await,
        }
    }

    pub async fn me(&self, caller: &Caller) -> Result<Me, Refusal> {
        self.read(|model, now| people::me(model, caller, now)).await
    }

    pub async fn projects(&self, caller: &Caller) -> Result<ProjectList, Refusal> {
        self.read(|model, now| people::projects(model, caller, now)).await
    }
}
