//! Slows down password guessing. An attempt costs before its password is looked at, and a right one is refunded.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use domain::identity::Email;
use domain::{Refusal, RefusalKind, Time};
use parking_lot::Mutex;
use quick_cache::unsync::Cache;

const KEPT_KEYS: usize = 100_000;

/// For each key, the time at which all of its failures will have been forgiven.
pub(super) struct Throttle(Mutex<Cache<Key, Time>>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Pair(Email, IpAddr),
    Email(Email),
    Address(IpAddr),
}

impl Key {
    /// The pair is tightest, so that a stranger's guesses seldom lock the account's owner out.
    fn all(email: &Email, address: IpAddr) -> [Self; 3] {
        let address = match address.to_canonical() {
            // One subscriber holds a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        [Self::Pair(email.clone(), address), Self::Email(email.clone()), Self::Address(address)]
    }

    /// How many failures are free, and how long each takes to be forgiven.
    fn allowance(&self) -> (u32, Duration) {
        match self {
            Self::Pair(..) => (5, Duration::from_secs(60)),
            Self::Email(_) => (30, Duration::from_secs(15)),
            Self::Address(_) => (50, Duration::from_secs(2)),
        }
    }
}

impl Default for Throttle {
    fn default() -> Self {
        Self(Mutex::new(Cache::new(KEPT_KEYS)))
    }
}

impl Throttle {
    pub fn charge(&self, email: &Email, address: IpAddr, now: Time) -> Result<(), Refusal> {
        let mut debts = self.0.lock();
        let charged = Key::all(email, address).map(|key| {
            let (free, each) = key.allowance();
            let forgiven = debts.get(&key).map_or(now, |time| now.max(*time)) + each;
            (key, forgiven, forgiven.since(now).saturating_sub(each * free))
        });
        if let Some(wait) = charged.iter().map(|(.., wait)| *wait).max().filter(|wait| !wait.is_zero()) {
            let retry_after_seconds = wait.as_secs() + 1;
            let message =
                format!("There have been too many failed sign-ins. Try again in {retry_after_seconds} seconds.");
            return Err(Refusal::new(RefusalKind::Throttled { retry_after_seconds }, "too_many_attempts", message));
        }
        charged.into_iter().for_each(|(key, forgiven, _)| debts.insert(key, forgiven));
        Ok(())
    }

    pub fn refund(&self, email: &Email, address: IpAddr) {
        let mut debts = self.0.lock();
        for key in Key::all(email, address) {
            if let Some(mut forgiven) = debts.get_mut(&key) {
                *forgiven = Time::from_millis(forgiven.millis() - key.allowance().1.as_millis() as i64);
            }
        }
    }
}
