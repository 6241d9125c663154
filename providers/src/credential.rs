//! An opened credential: putting it on a request, and taking it out of whatever comes back.

use std::borrow::Cow;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use domain::SecretId;
use domain::catalog::{HttpRequest, escape};
use domain::connector::{Auth, KeyPlace, Settings};
use domain::limits::CREDENTIAL_BYTES;
use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderName, HeaderValue};
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use secrecy::{ExposeSecret, SecretString};

use crate::{Failure, FailureKind};

/// Shorter text is too likely to occur in honest data for replies to be searched for it.
const SHORTEST_REDACTED: usize = 8;
const FILLERS: [&str; 5] = ["api_token", "x-oauth-basic", "api", "token", "none"];
const KEY_LIKE: usize = 20;
const REDACTED: &[u8] = b"[redacted]";

pub struct Credential {
    pub(crate) id: SecretId,
    value: SecretString,
    forms: Vec<Form>,
}

/// One spelling of the secret.
struct Form {
    text: SecretString,
    /// Its longest run of letters and digits, which no escaping changes. A reply without that is clean.
    anchor: Finder<'static>,
    /// The text with each other character in any of its JSON, URL or HTML escapes.
    pattern: OnceLock<Option<Regex>>,
}

impl Credential {
    pub fn new(id: SecretId, value: SecretString) -> Self {
        let whole = value.expose_secret();
        let basic = STANDARD.encode(whole);
        let mut forms = vec![whole, basic.trim_end_matches('=')];
        // Some services take the key as the user, with a filler for a password. An ordinary user name is no secret.
        if let Some((user, password)) = whole.split_once(':') {
            let is_filler = password.len() <= 1 || FILLERS.contains(&password);
            forms.extend((!is_filler).then_some(password));
            forms.extend((is_filler || user.len() >= KEY_LIKE && !user.contains('@')).then_some(user));
        }
        let forms = forms.into_iter().filter(|form| form.len() >= SHORTEST_REDACTED).map(Form::new).collect();
        Self { id, value, forms }
    }

    /// Trims what a person pasted, and checks that it can be sent in the connector's way. The error never quotes it.
    pub fn checked(auth: &Auth, pasted: &SecretString) -> Result<SecretString, String> {
        let value = pasted.expose_secret().trim_start_matches('\u{feff}').trim();
        let fault = match auth {
            Auth::None => "is not needed, since the connector's `auth.type` is `none`".to_owned(),
            _ if value.is_empty() || value.len() > CREDENTIAL_BYTES => {
                format!("must have 1 to {CREDENTIAL_BYTES} bytes")
            }
            _ if value.contains(char::is_control) => "must be one line, without control characters".to_owned(),
            Auth::Bearer if value.contains(' ') => "must be the token alone, without `Bearer` or any space".to_owned(),
            Auth::Basic if !value.contains(':') => "must have the form `user:password`".to_owned(),
            Auth::ApiKey { place: KeyPlace::Cookie, .. } if value.contains(';') => {
                "cannot hold `;` in a cookie".to_owned()
            }
            _ => return Ok(value.into()),
        };
        Err(format!("The credential {fault}."))
    }

    pub(crate) fn redact(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for form in &self.forms {
            if form.anchor.find(&bytes).is_some() {
                match form.pattern().map(|pattern| pattern.replace_all(&bytes, REDACTED)) {
                    Some(Cow::Owned(clean)) => bytes = clean,
                    Some(Cow::Borrowed(_)) => {}
                    None => return REDACTED.to_vec(),
                }
            }
        }
        bytes
    }

    fn attach(&self, auth: &Auth, request: &mut HttpRequest) -> Option<()> {
        let secret = self.value.expose_secret();
        let (name, text) = match auth {
            Auth::None => return Some(()),
            Auth::Bearer => (AUTHORIZATION, ["Bearer ", secret].concat()),
            Auth::Basic => (AUTHORIZATION, format!("Basic {}", STANDARD.encode(secret))),
            Auth::ApiKey { place: KeyPlace::Header, name, prefix } => (name.parse().ok()?, [prefix, secret].concat()),
            Auth::ApiKey { place: KeyPlace::Cookie, name, prefix } => {
                let others =
                    request.headers.get(COOKIE).and_then(|others| Some(format!("{}; ", others.to_str().ok()?)));
                (COOKIE, format!("{}{name}={prefix}{secret}", others.unwrap_or_default()))
            }
            Auth::ApiKey { place: KeyPlace::Query, name, prefix } => {
                let pair = format!("{}={}{}", escape(name), escape(prefix), escape(secret));
                // A redirect's target may carry it already.
                if !request.url.split(['?', '&']).skip(1).any(|present| present == pair) {
                    request.url.extend([if request.url.contains('?') { "&" } else { "?" }, &pair]);
                }
                return Some(());
            }
        };
        let mut value = HeaderValue::try_from(text).ok()?;
        value.set_sensitive(true);
        request.headers.insert(name, value);
        Some(())
    }
}

/// Adds the manifest's headers and the credential, which win over anything that came from arguments.
pub(crate) fn authorise(
    mut request: HttpRequest,
    settings: &Settings,
    credential: Option<&Credential>,
) -> Result<HttpRequest, Failure> {
    let headers = settings.headers.iter();
    request
        .headers
        .extend(headers.filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, value.parse().ok()?))));
    match credential.map(|credential| credential.attach(&settings.auth, &mut request)) {
        Some(None) => Err(Failure::new(
            FailureKind::BadCredential,
            "The stored credential cannot be sent as `auth` now says. Store it again.",
        )),
        _ => Ok(request),
    }
}

pub(crate) fn redact(credential: Option<&Credential>, bytes: Vec<u8>) -> Vec<u8> {
    match credential {
        Some(credential) => credential.redact(bytes),
        None => bytes,
    }
}

impl Form {
    fn new(text: &str) -> Self {
        let anchor = text.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|run| run.len()).unwrap_or_default();
        Self { text: text.into(), anchor: Finder::new(anchor).into_owned(), pattern: OnceLock::new() }
    }

    fn pattern(&self) -> Option<&Regex> {
        let compile = || {
            let pattern: String = self.text.expose_secret().chars().map(spellings).collect();
            RegexBuilder::new(&pattern).size_limit(64 << 20).build().ok()
        };
        self.pattern.get_or_init(compile).as_ref()
    }
}

fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.into();
    }
    let (text, code) = (c.to_string(), u32::from(c));
    let in_url: String = text.bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let in_json: String = text.encode_utf16().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let named = match c {
        ' ' => r"|\+",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        _ => "",
    };
    format!(r"(?:(?i:{in_url}|{in_json}|&#0*{code};|&#x0*{code:x};){named}|\\*{})", regex::escape(&text))
}
