//! Values that no report may show.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::json::{entries, items, text};

/// What is shown in a secret's place.
pub const HIDDEN: &str = "(hidden)";

/// Hiding every `1` or `a` would garble a message, and show the value by what is missing.
const SHORTEST: usize = 3;
/// A user name in a URL that is this long is a token.
const SHORTEST_TOKEN: usize = 16;
/// The ends of the names of query parameters that hold a credential.
const SECRET_PARAMETERS: [&str; 6] = ["token", "sshkey", "secret", "password", "signature", "sig"];

/// The ends of the names of values that hold a credential, whether or not they are marked.
const CREDENTIALS: [&str; 8] =
    ["password", "passwd", "token", "secret", "secret_key", "access_key", "private_key", "api_key"];

/// Whether a variable or an attribute of this name is taken to hold a secret.
pub fn is_named_like_a_credential(name: &str) -> bool {
    CREDENTIALS.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// Each secret in the forms in which programs print it. The longest comes first, as one may hold another.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<(Reverse<usize>, String)>);

impl Secrets {
    /// Takes in one secret.
    pub fn add(&mut self, secret: &str) {
        if secret.trim().len() >= SHORTEST {
            let quoted = Value::from(secret).to_string();
            let forms = [secret.trim().to_owned(), quoted.trim_matches('"').to_owned(), BASE64_STANDARD.encode(secret)];
            self.0.extend(forms.map(|form| (Reverse(form.len()), form)));
        }
    }

    /// Takes in every string and number in a value, and what each is the base64 of.
    pub fn add_all(&mut self, value: &Value) {
        let plain = if value.is_number() { value.to_string() } else { text(value).to_owned() };
        self.add(&plain);
        if let Some(decoded) = BASE64_STANDARD.decode(&plain).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
            self.add(&decoded);
        }
        for inner in entries(value).map(|(_, inner)| inner).chain(items(value)) {
            self.add_all(inner);
        }
    }

    /// Takes in all of another's.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a whole secret is in `text`.
    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|(_, secret)| text.contains(secret))
    }

    /// Whether `text` is a part of a secret.
    pub fn have_part(&self, text: &str) -> bool {
        text.len() >= SHORTEST && self.0.iter().any(|(_, secret)| secret.contains(text))
    }

    /// `text` with no secret in it, and no credential in any of its URLs.
    pub fn clean(&self, text: &str) -> String {
        let mut cleaned = without_credentials_in_urls(text);
        for (_, secret) in &self.0 {
            cleaned = cleaned.replace(secret, HIDDEN);
        }
        cleaned
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets(..)")
    }
}

fn without_credentials_in_urls(text: &str) -> String {
    let is_an_end = |c: char| c.is_whitespace() || "\"'`<>".contains(c);
    let mut cleaned = String::new();
    for word in text.split_inclusive(is_an_end) {
        let (url, end) = word.split_at(word.trim_end_matches(is_an_end).len());
        let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let mut pieces = address.split("://");
        cleaned += pieces.next().unwrap_or_default();
        for rest in pieces {
            cleaned += "://";
            cleaned += &without_login(rest);
        }
        for parameter in query.split_inclusive('&') {
            match parameter.split_once('=') {
                Some((name, value)) if SECRET_PARAMETERS.iter().any(|it| name.to_lowercase().ends_with(it)) => {
                    cleaned += &format!("{name}={HIDDEN}{}", if value.ends_with('&') { "&" } else { "" });
                }
                _ => cleaned += parameter,
            }
        }
        cleaned += end;
    }
    cleaned
}

/// `rest` is what follows a URL's `://`.
fn without_login(rest: &str) -> String {
    let Some((login, place)) = rest.rsplit_once('@') else { return rest.to_owned() };
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // A password may hold a slash that nobody escaped, but `host:443/chart@sha256` holds none.
    let is_a_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    if user.contains('/') || is_a_port {
        rest.to_owned()
    } else if user.len() >= SHORTEST_TOKEN {
        format!("{HIDDEN}@{place}")
    } else if password.is_empty() {
        rest.to_owned()
    } else {
        format!("{user}:{HIDDEN}@{place}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_around_a_url_lets_its_password_through() {
        use rand::seq::IndexedRandom;
        use rand::{RngExt, SeedableRng};
        let pieces = ["://", "@", ":", "/", "?", "&", "=", "token", "é", "\"", " ", "\n", "443", "a"];
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..2000 {
            let mut noise =
                || (0..random.random_range(0..8)).map(|_| *pieces.choose(&mut random).unwrap()).collect::<String>();
            let text = format!("{} https://ci:hunter2@host/{}", noise(), noise());
            assert!(!Secrets::default().clean(&text).contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn a_url_loses_its_credentials_and_nothing_else() {
        let clean = |text: &str| Secrets::default().clean(text).replace(HIDDEN, "*");
        for (text, cleaned) in [
            (
                "get \"git::https://ci:p@ss/w0rd@host/a.git?ref=v1\": 403",
                "get \"git::https://ci:*@host/a.git?ref=v1\": 403",
            ),
            ("https://ghp_0123456789abcdef@host/a", "https://*@host/a"),
            ("git@host:a.git?ref=1&sshkey=AAAA&depth=1\n", "git@host:a.git?ref=1&sshkey=*&depth=1\n"),
            ("[redis://:hunter2@cache:6379]", "[redis://:*@cache:6379]"),
        ] {
            assert_eq!(clean(text), cleaned);
        }
        for text in ["ssh://git@host/a", "oci://host:443/chart@sha256:1", "https://host/a:b@c", "who? a=b", "é://é"] {
            assert_eq!(clean(text), text);
        }
    }
}
