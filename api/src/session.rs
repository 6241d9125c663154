//! The browser's cookie, and the check that keeps other sites from using it.

use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, Method};
use commands::{Links, SIGN_IN_LASTS, hash_token};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use domain::Refusal;
use domain::access::Presented;

pub const COOKIE: &str = "beeuni_session";
/// Over HTTPS the prefix keeps a sibling subdomain from planting a cookie of its own.
const SECURE_COOKIE: &str = "__Host-beeuni_session";

/// The header that signs a browser in, or with None, out.
pub fn set_cookie(links: &Links, value: Option<String>) -> [(HeaderName, String); 1] {
    let lasts = if value.is_some() { Duration::seconds(SIGN_IN_LASTS.as_secs().cast_signed()) } else { Duration::ZERO };
    let cookie = Cookie::build((name(links), value.unwrap_or_default()));
    let cookie = cookie.path("/").http_only(true).same_site(SameSite::Lax).secure(links.is_https()).max_age(lasts);
    [(header::SET_COOKIE, cookie.to_string())]
}

/// A write that relies on the cookie must come from the gateway's own pages.
pub fn from_cookie(links: &Links, method: &Method, headers: &HeaderMap) -> Result<Presented, Refusal> {
    let lines = headers.get_all(header::COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name(links));
    let cookie = cookie.ok_or_else(Refusal::unauthenticated)?;
    if !method.is_safe() {
        require_own_origin(links, headers)?;
    }
    Ok(Presented::Cookie(hash_token(cookie.value())))
}

pub fn require_own_origin(links: &Links, headers: &HeaderMap) -> Result<(), Refusal> {
    if headers.get(header::ORIGIN).is_some_and(|origin| origin == links.origin()) {
        return Ok(());
    }
    let message = format!(
        "A browser may send this request only from {}. Open the gateway at that address, or set its --public-url.",
        links.origin()
    );
    Err(Refusal::forbidden("origin_mismatch", message))
}

/// For routes that programs call too. They send no `Origin`, and a page on another site always does.
pub fn refuse_other_origins(links: &Links, headers: &HeaderMap) -> Result<(), Refusal> {
    if headers.contains_key(header::ORIGIN) { require_own_origin(links, headers) } else { Ok(()) }
}

fn name(links: &Links) -> &'static str {
    if links.is_https() { SECURE_COOKIE } else { COOKIE }
}
