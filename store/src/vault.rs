//! Encrypted rows beside the log: secrets, which can be erased, and blobs, which are named by their content.

use domain::access::CredentialPermit;
use domain::identity::Profile;
use domain::session::Terms;
use domain::{Digest, SecretId};
use secrecy::{ExposeSecret, SecretString};

use crate::append::Value;
use crate::database::on_pool;
use crate::{Append, Keys, Log, StoreError};

pub(crate) const INSERT_SECRET: &str = "INSERT INTO vault (id, key_id, sealed) VALUES ($1, $2, $3)";
const INSERT_BLOB: &str = "INSERT INTO blobs (id, key_id, sealed) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
pub(crate) const SELECT_SECRET: &str = "SELECT sealed FROM vault WHERE id = $1";
const SELECT_BLOB: &str = "SELECT sealed FROM blobs WHERE id = $1";

impl Keys {
    pub fn blob_digest(&self, content: &[u8]) -> Digest {
        self.digest("blob", content)
    }
}

impl Append {
    pub fn put_secret(&mut self, keys: &Keys, id: SecretId, secret: &SecretString) {
        self.put_sealed(keys, INSERT_SECRET, id.to_string(), secret.expose_secret().into());
    }

    pub fn put_blob(&mut self, keys: &Keys, content: Vec<u8>) -> Digest {
        let digest = keys.blob_digest(&content);
        self.put_sealed(keys, INSERT_BLOB, digest.to_string(), content);
        digest
    }

    pub(crate) fn put_sealed(&mut self, keys: &Keys, insert: &'static str, id: String, plain: Vec<u8>) {
        let sealed = keys.seal(&id, plain);
        self.push(insert, vec![Value::text(id), Value::text(keys.id()), Value::Bytes(sealed)]);
    }
}

impl Log {
    /// None if the credential has been erased since the permit was given.
    pub async fn open_credential(&self, permit: &CredentialPermit) -> Result<Option<SecretString>, StoreError> {
        self.open_secret(Some(permit.secret())).await
    }

    pub async fn password_hash(&self, profile: &Profile) -> Result<Option<SecretString>, StoreError> {
        self.open_secret(profile.password).await
    }

    pub async fn callback_url(&self, session: &Terms) -> Result<Option<SecretString>, StoreError> {
        self.open_secret(session.callback).await
    }

    pub async fn blob(&self, digest: Digest) -> Result<Vec<u8>, StoreError> {
        let content = self.open_row(SELECT_BLOB, &digest.to_string()).await?;
        content.ok_or_else(|| StoreError::Unreadable(format!("the blob {digest}")))
    }

    async fn open_secret(&self, id: Option<SecretId>) -> Result<Option<SecretString>, StoreError> {
        let Some(id) = id else { return Ok(None) };
        let plain = self.open_row(SELECT_SECRET, &id.to_string()).await?;
        let text = |plain| String::from_utf8(plain).map_err(|_| StoreError::Unreadable(format!("the secret {id}")));
        plain.map(|plain| text(plain).map(SecretString::from)).transpose()
    }

    pub(crate) async fn open_row(&self, select: &str, id: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let sealed: Option<Vec<u8>> =
            on_pool!(self.0.database, |pool| sqlx::query_scalar(select).bind(id).fetch_optional(pool).await)?;
        let open = |sealed| {
            self.keys().open(id, sealed).ok_or_else(|| StoreError::Unreadable(format!("the encrypted row {id}")))
        };
        sealed.map(open).transpose()
    }
}
