//! The browser's cookies, and the check that keeps other sites from using them.

use std::time::Duration;

use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, Method};
use commands::{Links, OPEN_ID_ATTEMPT_LASTS, SIGN_IN_LASTS, hash_token};
use cookie::{Cookie, SameSite};
use domain::Refusal;
use domain::access::Presented;

pub const SIGN_IN: Jar = Jar { name: "beeuni_session", lasts: SIGN_IN_LASTS };
pub const OPEN_ID_MEMO: Jar = Jar { name: "beeuni_oidc", lasts: OPEN_ID_ATTEMPT_LASTS };

/// One of the gateway's cookies.
pub struct Jar {
    pub name: &'static str,
    lasts: Duration,
}

impl Jar {
    /// The header that sets it, or with None, removes it.
    pub fn set(&self, links: &Links, value: Option<String>) -> [(HeaderName, String); 1] {
        let lasts =
            cookie::time::Duration::seconds(if value.is_some() { self.lasts.as_secs().cast_signed() } else { 0 });
        let cookie = Cookie::build((self.full_name(links), value.unwrap_or_default()));
        let cookie = cookie.path("/").http_only(true).same_site(SameSite::Lax).secure(links.is_https()).max_age(lasts);
        [(header::SET_COOKIE, cookie.to_string())]
    }

    pub fn get(&self, links: &Links, headers: &HeaderMap) -> Option<String> {
        let (name, lines) = (self.full_name(links), headers.get_all(header::COOKIE).into_iter());
        let mut cookies =
            lines.flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes()))).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    /// Over HTTPS the prefix keeps a sibling subdomain from planting a cookie of its own.
    fn full_name(&self, links: &Links) -> String {
        format!("{}{}", if links.is_https() { "__Host-" } else { "" }, self.name)
    }
}

/// A write that relies on the cookie must come from the gateway's own pages.
pub fn from_cookie(links: &Links, method: &Method, headers: &HeaderMap) -> Result<Presented, Refusal> {
    let cookie = SIGN_IN.get(links, headers).ok_or_else(Refusal::unauthenticated)?;
    if !method.is_safe() {
        require_own_origin(links, headers)?;
    }
    Ok(Presented::Cookie(hash_token(&cookie)))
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
