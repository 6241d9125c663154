//! What every page shares: who is looking, how a form is read, and how a page or a refusal is sent.

use api::session;
use askama::Template;
use axum::extract::{Form, FromRequest, FromRequestParts, Request};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use commands::Gateway;
use domain::access::Caller;
use domain::catalog::escape;
use domain::{Refusal, RefusalKind};
use projections::people::Me;
use serde::de::DeserializeOwned;

const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub type Page = Result<Response, Problem>;

/// A signed-in person. Anyone else is sent to sign in, and then brought back.
pub struct Visitor {
    pub caller: Caller,
    pub me: Me,
}

/// A form that was sent from one of the gateway's own pages.
pub struct Posted<T>(pub T);

#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem {
    refusal: Refusal,
}

pub fn render(page: &impl Template) -> Response {
    // `same-origin`, because with `no-referrer` a browser sends `Origin: null` with the page's own forms.
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ];
    match page.render() {
        Ok(html) => (headers, Html(html)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// A form, shown again with the reason why it was refused.
pub fn render_refused(refusal: &Refusal, page: &impl Template) -> Response {
    (api::status_of(refusal.kind), render(page)).into_response()
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self { refusal }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        render_refused(&self.refusal, &self)
    }
}

impl FromRequestParts<Gateway> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Response> {
        let visitor = async {
            let caller =
                gateway.identify(session::from_cookie(gateway.links(), &parts.method, &parts.headers)?).await?;
            Ok(Self { me: gateway.me(&caller).await?, caller })
        };
        visitor.await.map_err(|refusal: Refusal| match refusal.kind {
            RefusalKind::Unauthenticated => {
                let here = parts
                    .uri
                    .path_and_query()
                    .filter(|_| parts.method == Method::GET)
                    .map_or("/", |here| here.as_str());
                Redirect::to(&format!("/sign-in?next={}", escape(here))).into_response()
            }
            _ => Problem::from(refusal).into_response(),
        })
    }
}

impl<T: DeserializeOwned> FromRequest<Gateway> for Posted<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, gateway: &Gateway) -> Result<Self, Problem> {
        session::require_own_origin(gateway.links(), request.headers())?;
        let form = Form::from_request(request, gateway)
            .await
            .map_err(|cause| Refusal::invalid("invalid_request", format!("{cause}.")))?;
        Ok(Self(form.0))
    }
}

/// Template filters.
pub mod filters {
    use std::fmt::Display;

    /// For any text that an agent or an upstream chose.
    #[askama::filter_fn]
    pub fn revealed(text: impl Display, _: &dyn askama::Values) -> askama::Result<String> {
        Ok(domain::text::revealed(&text.to_string()).into_owned())
    }

    /// `2030-01-31 09:00 UTC`.
    #[askama::filter_fn]
    pub fn minute(time: impl Display, _: &dyn askama::Values) -> askama::Result<String> {
        let text = time.to_string().replace('T', " ");
        Ok(format!("{} UTC", text.rsplit_once(':').map_or(text.as_str(), |(minute, _)| minute)))
    }
}
