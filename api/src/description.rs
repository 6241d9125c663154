//! `/v1/openapi.json`: what the routes say of themselves, and what they all have in common.

use axum::body::Bytes;
use axum::response::Response;
use domain::json;
use utoipa::OpenApi;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};

use crate::reply::{ErrorBody, json_bytes};
use crate::session::SIGN_IN;

pub const PATH: &str = "/v1/openapi.json";

#[derive(OpenApi)]
#[openapi(
    info(title = "Beeuni", description = "A gateway through which AI agents use outside tools without holding their credentials."),
    components(schemas(ErrorBody)),
    security(("token" = []), ("browser" = []))
)]
struct Common;

pub fn serve(routes: openapi::OpenApi) -> impl Fn() -> std::future::Ready<Response> + Clone + Send + Sync + 'static {
    let mut document = Common::openapi().merge_from(routes);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme("browser", SecurityScheme::ApiKey(ApiKey::Cookie(ApiKeyValue::new(SIGN_IN.name))));
    let refusal = ResponseBuilder::new()
        .description("A refusal. It changed nothing.")
        .content("application/json", Content::new(Some(Ref::from_schema_name("Error"))))
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.put, &mut path.post, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    let text = Bytes::from(json::to_string(&document));
    move || std::future::ready(json_bytes(text.clone()))
}
