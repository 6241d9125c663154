//! The gateway's one source of the time.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use domain::Time;

pub struct Clock(Arc<dyn Fn() -> Time + Send + Sync>);

impl Clock {
    #[expect(clippy::disallowed_methods, reason = "this is the clock")]
    pub fn system() -> Self {
        Self::new(|| Time::from_millis(0) + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
    }

    pub fn new(now: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn now(&self) -> Time {
        (self.0)()
    }
}
