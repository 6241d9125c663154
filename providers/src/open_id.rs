//! Signing people in through an OpenID Connect provider: the authorisation code flow, with PKCE and a nonce.

use std::error::Error;

use domain::catalog::HttpRequest;
use domain::identity::OpenId;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata};
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpResponse, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, TokenResponse,
};
use secrecy::{ExposeSecret, SecretString};

use crate::egress::{self, Egress};
use crate::{Failure, FailureKind, Outbound};

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

/// The gateway's registration at the provider.
#[derive(Clone, Debug)]
pub struct OpenIdClient {
    /// Exactly as the provider states it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<SecretString>,
}

/// The values that tie one attempt's end to its start.
pub struct OpenIdAttempt {
    pub redirect_url: String,
    pub state: String,
    pub nonce: String,
    /// At least 43 characters.
    pub verifier: String,
}

impl Outbound {
    /// Where to send the browser.
    pub async fn open_id_url(&self, client: &OpenIdClient, attempt: OpenIdAttempt) -> Result<String, Failure> {
        let OpenIdAttempt { redirect_url, state, nonce, verifier } = attempt;
        let client = self.in_time(self.discover(client, redirect_url)).await?;
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            || CsrfToken::new(state),
            || Nonce::new(nonce),
        );
        Ok(request
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(verifier)))
            .url()
            .0
            .into())
    }

    /// Redeems the code, and checks the ID token's signature, issuer, audience, expiry and nonce.
    pub async fn open_id_identity(
        &self,
        client: &OpenIdClient,
        attempt: OpenIdAttempt,
        code: String,
    ) -> Result<OpenId, Failure> {
        self.in_time(async {
            let client = self.discover(client, attempt.redirect_url).await?;
            let exchange = client.exchange_code(AuthorizationCode::new(code)).map_err(failure)?;
            let tokens = exchange
                .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier))
                .request_async(&self.egress)
                .await
                .map_err(failure)?;
            let token =
                tokens.id_token().ok_or_else(|| Failure::new(FailureKind::Malformed, "It sent no ID token."))?;
            let claims = token.claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce)).map_err(failure)?;
            Ok(OpenId { issuer: claims.issuer().to_string(), subject: claims.subject().to_string() })
        })
        .await
    }

    /// Sign-ins are rare, so the provider's metadata and keys are read each time, and can never be stale.
    async fn discover(&self, client: &OpenIdClient, redirect_url: String) -> Result<Client, Failure> {
        let issuer = IssuerUrl::new(client.issuer.clone()).map_err(failure)?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &self.egress).await.map_err(failure)?;
        let takes_basic = metadata
            .token_endpoint_auth_methods_supported()
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let secret = client.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose_secret().to_owned()));
        Ok(CoreClient::from_provider_metadata(metadata, ClientId::new(client.client_id.clone()), secret)
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(RedirectUrl::new(redirect_url).map_err(failure)?))
    }
}

impl<'c> AsyncHttpClient<'c> for Egress {
    type Error = Failure;
    type Future = BoxFuture<'c, Result<HttpResponse, Failure>>;

    fn call(&'c self, request: openidconnect::HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        let request =
            HttpRequest { method: head.method, url: head.uri.to_string(), headers: head.headers, body: body.into() };
        async move {
            let (head, body) = self.send(request).await?;
            let body = egress::collect(&head, body).await?;
            Ok(HttpResponse::from_parts(head, body))
        }
        .boxed()
    }
}

fn failure(error: impl Error + 'static) -> Failure {
    let causes = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source()).map(ToString::to_string);
    Failure::new(FailureKind::Malformed, causes.collect::<Vec<_>>().join(": "))
}
