//! Seals a call's arguments and notes under the key of their day, so that deleting one vault row erases them.
//!
//! Each process makes its own key each day. Nodes thus never coordinate, and a counter is a safe nonce.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::{ExecutionId, Sealed, Time};
use parking_lot::RwLock;
use ring::aead::{AES_256_GCM, LessSafeKey, NONCE_LEN, UnboundKey};
use uuid::Uuid;

use crate::vault::{INSERT_SECRET, SELECT_SECRET};
use crate::{Append, Log, StoreError, keys, random};

/// What a sealed text is. It opens only as that, and only in its own call.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Arguments,
    Context,
    Note,
}

/// A key that is in the vault already.
pub struct Sealer {
    day: i64,
    id: String,
    key: LessSafeKey,
    used: AtomicU64,
}

#[derive(Default)]
pub(crate) struct Current {
    sealer: RwLock<Option<Arc<Sealer>>>,
    making: tokio::sync::Mutex<()>,
}

impl Sealer {
    pub fn seal(&self, call: ExecutionId, purpose: Purpose, text: String) -> Sealed {
        let mut nonce = [0; NONCE_LEN];
        nonce[..8].copy_from_slice(&self.used.fetch_add(1, Ordering::Relaxed).to_be_bytes());
        let bytes = keys::seal(&self.key, nonce, &place(call, purpose), text.into_bytes());
        let mut sealed = String::with_capacity(self.id.len() + bytes.len() / 3 * 4 + 8);
        sealed.extend([&self.id, "."]);
        URL_SAFE_NO_PAD.encode_string(bytes, &mut sealed);
        Sealed(sealed)
    }
}

impl Log {
    pub async fn sealer(&self, now: Time) -> Result<Arc<Sealer>, StoreError> {
        let current = &self.0.period_key;
        let todays = || current.sealer.read().clone().filter(|sealer| sealer.day >= now.day());
        if let Some(sealer) = todays() {
            return Ok(sealer);
        }
        // The timeout keeps callers from queueing behind one another while the database is away.
        let making = Box::pin(crate::database::patiently(async {
            let _making = current.making.lock().await;
            if let Some(sealer) = todays() {
                return Ok(sealer);
            }
            let (id, secret) = (format!("{}-{}", now.day(), URL_SAFE_NO_PAD.encode(random::<6>())), random::<32>());
            let mut append = Append::unfenced();
            append.put_sealed(self.keys(), INSERT_SECRET, row_id(&id), secret.to_vec());
            self.append(append).await?;
            let sealer = Arc::new(Sealer { day: now.day(), key: cipher(&id, &secret)?, id, used: AtomicU64::new(0) });
            *current.sealer.write() = Some(sealer.clone());
            Ok::<_, StoreError>(sealer)
        }));
        making.await
    }

    /// None if the key of its day has been deleted.
    pub async fn unseal(
        &self,
        call: ExecutionId,
        purpose: Purpose,
        sealed: &Sealed,
    ) -> Result<Option<String>, StoreError> {
        let damaged = || StoreError::Unreadable(format!("a sealed text of call {call}"));
        let (id, body) = sealed.0.split_once('.').ok_or_else(damaged)?;
        let Some(secret) = self.open_row(SELECT_SECRET, &row_id(id)).await? else { return Ok(None) };
        let bytes = URL_SAFE_NO_PAD.decode(body).map_err(|_| damaged())?;
        let plain = keys::open(&cipher(id, &secret)?, &place(call, purpose), bytes).ok_or_else(damaged)?;
        String::from_utf8(plain).map(Some).map_err(|_| damaged())
    }
}

fn row_id(key_id: &str) -> String {
    format!("arguments/{key_id}")
}

fn cipher(id: &str, secret: &[u8]) -> Result<LessSafeKey, StoreError> {
    UnboundKey::new(&AES_256_GCM, secret)
        .map(LessSafeKey::new)
        .map_err(|_| StoreError::Unreadable(format!("the key {id}")))
}

fn place(call: ExecutionId, purpose: Purpose) -> [u8; 17] {
    let mut place = [purpose as u8; 17];
    place[..16].copy_from_slice(Uuid::from(call).as_bytes());
    place
}
