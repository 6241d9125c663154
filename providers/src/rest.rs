//! Sends a call to an HTTP API, and follows the redirects that stay within the connector's reach.

use bytes::Bytes;
use domain::catalog::HttpRequest;
use domain::connector::Declared;
use http::header::CONTENT_TYPE;
use http::response::Parts;
use http::{HeaderMap, Method, StatusCode};
use url::Url;

use crate::credential::{Credential, authorise, redact};
use crate::egress::{Egress, MAX_REDIRECTS, redirect};
use crate::reply::Content;
use crate::{Answer, Failure, FailureKind};

pub(crate) async fn call(
    egress: &Egress,
    connector: &Declared,
    credential: Option<&Credential>,
    request: HttpRequest,
) -> Result<Answer, Failure> {
    let mut carried_out = None;
    exchange(egress, connector, credential, request, &mut carried_out).await.map_err(|failure| match carried_out {
        // Reported as a plain failure, this would invite the caller to repeat a write that has probably happened.
        Some(status) => {
            let message = format!(
                "The write was answered with {status}, which usually means that it was carried out. {}",
                failure.message
            );
            Failure::new(FailureKind::Dropped, message).with_status(status)
        }
        None => failure,
    })
}

async fn exchange(
    egress: &Egress,
    connector: &Declared,
    credential: Option<&Credential>,
    mut request: HttpRequest,
    carried_out: &mut Option<StatusCode>,
) -> Result<Answer, Failure> {
    let settings = &connector.declaration.settings;
    let (mut head, mut body) = egress.send(authorise(request.clone(), settings, credential)?).await?;
    let (mut hops, mut at_home) = (0, true);
    while let Some(target) = redirect(&head, &request.url) {
        if !request.method.is_safe() && matches!(head.status, StatusCode::FOUND | StatusCode::SEE_OTHER) {
            *carried_out = Some(head.status);
        }
        hops += 1;
        at_home &= request.url.parse().is_ok_and(|from: Url| from.origin() == target.origin());
        let shown = String::from_utf8_lossy(&redact(credential, target.to_string().into_bytes())).into_owned();
        let may_follow =
            hops <= MAX_REDIRECTS && connector.reaches(target.as_str()) && (at_home || shown == target.as_str());
        request = redirected(request, &head, target, at_home)
            .filter(|_| may_follow)
            .ok_or_else(|| not_followed(&head, &shown))?;
        // Once a redirect has left the origin, neither the credential nor the manifest's headers travel any further.
        let next = if at_home { authorise(request.clone(), settings, credential)? } else { request.clone() };
        (head, body) = Box::pin(egress.send(next)).await.map_err(|failure| match failure.kind {
            FailureKind::Blocked | FailureKind::Unreachable => not_followed(&head, &shown),
            _ => failure,
        })?;
    }
    let data = Content::of_success(&head, body, credential).await?.into_data(&head);
    Ok(Answer { status: head.status.as_u16(), data, output: None, reported_error: None })
}

/// A write is repeated only where the status says that it was not carried out, and only on its own origin.
fn redirected(mut request: HttpRequest, head: &Parts, target: Url, at_home: bool) -> Option<HttpRequest> {
    let repeats = matches!(head.status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    if head.status == StatusCode::SEE_OTHER && request.method != Method::HEAD {
        (request.method, request.body) = (Method::GET, Bytes::new());
        request.headers.remove(CONTENT_TYPE);
    } else if !(request.method.is_safe() || repeats && at_home) {
        return None;
    }
    if !at_home {
        (request.headers, request.body) = (HeaderMap::new(), Bytes::new());
    }
    Some(HttpRequest { url: target.into(), ..request })
}

fn not_followed(head: &Parts, target: &str) -> Failure {
    Failure::of_status(head, &format!("a redirect to {target}, which the gateway did not follow."))
}
