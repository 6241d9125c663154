//! The master key, and the keys derived from it for one log.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use domain::Digest;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use ring::{hkdf, hmac};
use secrecy::{ExposeSecret, SecretBox, SecretString};

/// Bytes from the operating system's generator.
#[expect(clippy::expect_used, reason = "nothing here is safe without randomness")]
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the system's random source");
    bytes
}

pub struct MasterKey(SecretBox<[u8; 32]>);

impl MasterKey {
    pub fn generate() -> Self {
        Self(Box::new(random()).into())
    }

    /// None unless it is 32 bytes in base64.
    pub fn parse(text: &str) -> Option<Self> {
        let bytes: [u8; 32] = STANDARD.decode(text.trim()).ok()?.try_into().ok()?;
        Some(Self(Box::new(bytes).into()))
    }

    pub fn to_base64(&self) -> SecretString {
        STANDARD.encode(self.0.expose_secret()).into()
    }
}

/// Each log has its own salt, so rows cannot be moved between logs that share a master key.
pub struct Keys {
    pub(crate) chain: hmac::Key,
    digest: hmac::Key,
    vault: LessSafeKey,
    /// Names the key without revealing it.
    pub(crate) check: String,
}

impl Keys {
    #[expect(clippy::expect_used, reason = "HKDF refuses only lengths far beyond these")]
    pub(crate) fn derive(master: &MasterKey, salt: &[u8]) -> Self {
        let root = hkdf::Salt::new(hkdf::HKDF_SHA256, salt).extract(master.0.expose_secret());
        let mac = |label: &[u8]| hmac::Key::from(root.expand(&[label], hmac::HMAC_SHA256).expect("a short key"));
        let vault = UnboundKey::from(root.expand(&[b"vault"], &AES_256_GCM).expect("a short key"));
        let check = Digest::of_hash(hmac::sign(&mac(b"check"), b"")).to_string();
        Self { chain: mac(b"chain"), digest: mac(b"digest"), vault: LessSafeKey::new(vault), check }
    }

    /// A digest that nobody without the master key can compute, and so nobody can guess its input from.
    pub fn digest(&self, purpose: &str, bytes: &[u8]) -> Digest {
        let mut mac = hmac::Context::with_key(&self.digest);
        [purpose.as_bytes(), b"\0", bytes].into_iter().for_each(|part| mac.update(part));
        Digest::of_hash(mac.sign())
    }

    pub(crate) fn id(&self) -> &str {
        &self.check[..8]
    }

    /// Encrypts for one row, outside which the result does not open.
    pub(crate) fn seal(&self, row: &str, plain: Vec<u8>) -> Vec<u8> {
        seal(&self.vault, random(), row.as_bytes(), plain)
    }

    pub(crate) fn open(&self, row: &str, sealed: Vec<u8>) -> Option<Vec<u8>> {
        open(&self.vault, row.as_bytes(), sealed)
    }
}

/// The result is ciphertext, tag, nonce.
#[expect(clippy::expect_used, reason = "AES-GCM refuses only inputs of 64 GiB")]
pub(crate) fn seal(key: &LessSafeKey, nonce: [u8; NONCE_LEN], place: &[u8], mut bytes: Vec<u8>) -> Vec<u8> {
    let tag = key.seal_in_place_separate_tag(Nonce::assume_unique_for_key(nonce), Aad::from(place), &mut bytes);
    bytes.reserve_exact(AES_256_GCM.tag_len() + NONCE_LEN);
    bytes.extend_from_slice(tag.expect("a bounded input").as_ref());
    bytes.extend_from_slice(&nonce);
    bytes
}

pub(crate) fn open(key: &LessSafeKey, place: &[u8], mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let (body, nonce) = bytes.split_last_chunk_mut::<NONCE_LEN>()?;
    let length = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(place), body).ok()?.len();
    bytes.truncate(length);
    Some(bytes)
}
