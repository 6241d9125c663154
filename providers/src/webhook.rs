//! Posts a signed message, as the Standard Webhooks specification describes it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use domain::callback::ATTEMPT_TIMEOUT;
use domain::catalog::HttpRequest;
use domain::{Digest, Time};
use http::{HeaderName, Method};
use ring::hmac;

use crate::{Failure, Outbound, within};

/// The form in which receivers' libraries take the key.
pub fn webhook_secret(key: Digest) -> String {
    format!("whsec_{}", STANDARD.encode(key.0))
}

impl Outbound {
    /// Succeeds on any 2xx. A redirect is a failure, and the reply's body is not read.
    pub async fn post_webhook(&self, url: &str, key: Digest, id: &str, now: Time, body: String) -> Result<(), Failure> {
        let timestamp = (now.millis() / 1000).to_string();
        let signature =
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key.0), [id, &timestamp, &body].join(".").as_bytes());
        let signature = format!("v1,{}", STANDARD.encode(signature));
        let headers = [
            ("content-type", "application/json"),
            ("webhook-id", id),
            ("webhook-timestamp", &timestamp),
            ("webhook-signature", &signature),
        ];
        let headers = headers
            .into_iter()
            .filter_map(|(name, value)| Some((HeaderName::from_static(name), value.parse().ok()?)))
            .collect();
        let (head, _) = within(
            ATTEMPT_TIMEOUT,
            self.egress.send(HttpRequest { method: Method::POST, url: url.to_owned(), headers, body: body.into() }),
        )
        .await?;
        if head.status.is_success() { Ok(()) } else { Err(Failure::of_status(&head, "")) }
    }
}
