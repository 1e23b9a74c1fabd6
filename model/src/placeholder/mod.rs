//! Makes a value up, by its declared type, its use and its name. The same seed always gives the same value.
//!
//! Steps are named after their objects, so schedules hold these values. A change to them makes those diverge.

mod texts;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::shape::{Encoding, Shape, Sort};

/// The account of a configuration whose ARNs name none.
pub const DEFAULT_ACCOUNT: &str = "123456789012";
/// The region of a provider that names none.
pub const DEFAULT_REGION: &str = "us-east-1";

/// The id of whoever applies a change to a modelled cloud.
pub const APPLIER_ID: &str = "00000000-0000-4000-8000-00000000a001";
/// The id of the directory that the applier is in.
pub const TENANT_ID: &str = "00000000-0000-4000-8000-00000000a002";

const UNKNOWN_PREFIX: &str = "unset";
const GENERATED_PREFIX: &str = "auto";
const TOKEN_DIGITS: usize = 6;
/// A regular expression for the token of an unknown value.
pub const TOKEN_PATTERN: &str = "unset[0-9a-f]{6}";

/// What a made-up value stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueOrigin {
    /// A real value that is not at hand, and could be anything.
    Unknown,
    /// A value that a server picks for a new object, which no other object has.
    Generated,
}

/// Makes one value, and the parts of it.
#[derive(Clone, Debug)]
pub struct Maker {
    seed: [u8; 32],
    origin: ValueOrigin,
    account: String,
    region: String,
    /// Its place in the list that it is in.
    position: usize,
}

impl Maker {
    /// `seed` is what tells this value from every other.
    pub fn new(origin: ValueOrigin, seed: &str) -> Self {
        let (account, region) = (DEFAULT_ACCOUNT.to_owned(), DEFAULT_REGION.to_owned());
        Self { seed: Sha256::digest(seed).into(), origin, account, region, position: 0 }
    }

    /// The same, for ARNs in this account and region.
    #[must_use]
    pub fn within(self, account: &str, region: &str) -> Self {
        Self { account: account.to_owned(), region: region.to_owned(), ..self }
    }

    /// For one of its attributes.
    #[must_use]
    pub fn part(&self, name: &str) -> Self {
        Self { seed: Sha256::new().chain_update(self.seed).chain_update(name).finalize().into(), ..self.clone() }
    }

    /// For one of its elements.
    #[must_use]
    pub fn element(&self, position: usize) -> Self {
        Self { position, ..self.part(&position.to_string()) }
    }

    /// A short word that is valid in nearly every name, such as `unset3fa9c1`.
    pub fn token(&self) -> String {
        let prefix = if self.origin == ValueOrigin::Unknown { UNKNOWN_PREFIX } else { GENERATED_PREFIX };
        format!("{prefix}{}", self.digits(TOKEN_DIGITS))
    }

    /// A UUID.
    pub fn uuid(&self) -> String {
        let digits = self.digits(32);
        [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
    }

    /// The id of an account that is not the one which it works in.
    pub fn other_account(&self) -> String {
        self.seed.iter().take(DEFAULT_ACCOUNT.len()).map(|byte| char::from(b'1' + byte % 9)).collect()
    }

    /// The account that it works in.
    pub fn account(&self) -> &str {
        &self.account
    }

    /// The AWS region that its ARNs are in.
    pub fn region(&self) -> &str {
        &self.region
    }

    fn digits(&self, count: usize) -> String {
        hex::encode(self.seed)[..count].to_owned()
    }

    /// A value of this shape, for something with this name.
    pub fn value(&self, name: &str, shape: &Shape) -> Value {
        if let Some(literal) = shape.allowed.first() {
            return literal.clone();
        }
        match sort_of(name, shape) {
            Sort::Unknown | Sort::Text => self.text(name, shape).into(),
            Sort::Number => number(name).into(),
            Sort::Bool => true.into(),
            Sort::Collection | Sort::List => {
                let element = shape.any_member();
                // The elements of a `list(any)` that nothing looks into could be anything, so it gets none.
                let is_opaque = shape.is_declared && element.sort == Sort::Unknown && shape.length == 0;
                let length = if is_opaque { 0 } else { length_of(name, shape) };
                (0..length).map(|position| self.element(position).value(singular(name), &element)).collect()
            }
            Sort::Map | Sort::Object => {
                let mut map = Map::new();
                for key in shape.fields.keys() {
                    map.insert(key.clone(), self.part(key).value(&qualified(name, key), &shape.member(key)));
                }
                if let Some(element) = &shape.element
                    && map.is_empty()
                    && (element.sort != Sort::Unknown || !shape.is_declared || shape.length > 0)
                {
                    map.insert(self.token(), self.element(0).value(singular(name), &shape.any_member()));
                }
                map.into()
            }
        }
    }

    /// A string of this shape, for something with this name.
    pub fn text(&self, name: &str, shape: &Shape) -> String {
        match &shape.decoded {
            Some((Encoding::Base64, inner)) => BASE64_STANDARD.encode(self.text("", inner)),
            Some((Encoding::Json, inner)) if inner.sort == Sort::Unknown => json!({}).to_string(),
            Some((Encoding::Json, inner)) => self.value(name, inner).to_string(),
            None => {
                let mut names = [name].into_iter().chain(shape.names.iter().map(String::as_str));
                names.find_map(|name| texts::by_name(self, name)).unwrap_or_else(|| self.token())
            }
        }
    }
}

/// An attribute such as `id` says little, so it takes the name of what it is in: `vpc_id`.
pub fn qualified(owner: &str, attribute: &str) -> String {
    if ["id", "ids", "arn", "arns", "name", "names", "data", "value"].contains(&attribute) {
        format!("{}_{attribute}", singular(owner))
    } else {
        attribute.to_owned()
    }
}

/// Where neither a type nor a use says, a name like `subnet_ids` or `enabled` does.
fn sort_of(name: &str, shape: &Shape) -> Sort {
    let name = name.to_lowercase();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    match shape.sort {
        Sort::Unknown if shape.decoded.is_some() => Sort::Text,
        Sort::Unknown if ends_with(&["_ids", "_arns", "_names", "cidrs", "_blocks", "subnets", "zones"]) => Sort::List,
        Sort::Unknown if ends_with(&["tags", "labels", "annotations"]) => Sort::Map,
        Sort::Unknown if ends_with(&["enabled"]) || name.starts_with("enable_") => Sort::Bool,
        Sort::Unknown if ends_with(&["_port", "_count"]) => Sort::Number,
        Sort::Unknown if shape.length > 0 => Sort::List,
        Sort::Collection if !shape.fields.is_empty() => Sort::Object,
        sort => sort,
    }
}

/// How many elements a list gets. Load balancers and databases want subnets in several zones.
pub fn length_of(name: &str, shape: &Shape) -> usize {
    let is_spread = [name].into_iter().chain(shape.names.iter().map(String::as_str)).any(texts::is_spread_over_zones);
    shape.length.max(if is_spread { 3 } else { 1 })
}

/// A number that most arguments of this name accept.
pub fn number(name: &str) -> u64 {
    const USUAL: [(&str, u64); 8] = [
        ("port", 8080),
        ("days", 30),
        ("memory", 1024),
        ("cpu", 256),
        ("storage", 20),
        ("timeout", 60),
        ("seconds", 60),
        ("ttl", 60),
    ];
    USUAL.iter().find(|(word, _)| name.split('_').any(|own| own == *word)).map_or(1, |(_, number)| *number)
}

/// The name of one element of a list with this name.
pub fn singular(name: &str) -> &str {
    name.strip_suffix('s').filter(|stem| !stem.ends_with('s') && !stem.ends_with("dn")).unwrap_or(name)
}

/// The length of the token for an unknown value that `text` starts with, if it does.
pub fn leading_token(text: &str) -> Option<usize> {
    let length = UNKNOWN_PREFIX.len() + TOKEN_DIGITS;
    let (prefix, digits) = text.get(..length)?.split_at_checked(UNKNOWN_PREFIX.len())?;
    (prefix.eq_ignore_ascii_case(UNKNOWN_PREFIX) && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
        .then_some(length)
}

/// Whether the token of an unknown value is anywhere in `text`.
pub fn has_token(text: &str) -> bool {
    text.char_indices().any(|(at, _)| leading_token(&text[at..]).is_some())
}

/// Whether the text is nothing but a word that the store has made up for a server's choice.
pub fn is_generated(text: &str) -> bool {
    let digits = text.strip_prefix(GENERATED_PREFIX).unwrap_or_default();
    digits.len() == TOKEN_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether such a word is anywhere in the text.
pub fn has_generated(text: &str) -> bool {
    let length = GENERATED_PREFIX.len() + TOKEN_DIGITS;
    text.match_indices(GENERATED_PREFIX).any(|(at, _)| text.get(at..at + length).is_some_and(is_generated))
}

/// Whether the text is nothing but the token of an unknown value, and so could be anything.
pub fn is_a_token(text: &str) -> bool {
    text.len() == UNKNOWN_PREFIX.len() + TOKEN_DIGITS && has_token(text)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn made(name: &str, shape: &Shape) -> Value {
        Maker::new(ValueOrigin::Unknown, "seed").value(name, shape)
    }

    #[test]
    fn the_type_comes_before_the_use_and_the_use_before_the_name() {
        let mut shape = Shape::declared(Sort::Text);
        shape.merge(&Shape::of(Sort::List));
        assert!(made("subnet_ids", &shape).is_string());
        assert!(made("subnet_ids", &Shape::of(Sort::Bool)).is_boolean());
        assert_eq!(made("subnet_ids", &Shape::default()).as_array().map(Vec::len), Some(3));
        assert!(made("network", &Shape::default().named("vpc_id")).as_str().is_some_and(|it| it.starts_with("vpc-")));
    }

    #[test]
    fn what_is_decoded_holds_what_is_used_of_it() {
        let inner = Shape::with_field("password", Shape::default());
        let secret = made("secret", &Shape { decoded: Some((Encoding::Json, Box::new(inner))), ..Shape::default() });
        let decoded: Value = serde_json::from_str(secret.as_str().unwrap()).unwrap();
        assert!(has_token(decoded["password"].as_str().unwrap()));
    }

    fn any_shape(random: &mut ChaCha8Rng, depth: usize) -> Shape {
        match random.random_range(0..if depth == 0 { 3 } else { 5 }) {
            0 => Shape::declared(Sort::Text),
            1 => Shape::declared(Sort::Number),
            2 => Shape::declared(Sort::Bool),
            3 => {
                Shape { length: random.random_range(0..4), ..Shape::holding(Sort::List, any_shape(random, depth - 1)) }
            }
            _ => Shape::with_field(any_name(random), any_shape(random, depth - 1)),
        }
    }

    fn any_name(random: &mut ChaCha8Rng) -> &'static str {
        const NAMES: [&str; 8] = ["id", "arns", "subnet_ids", "tags", "enabled", "é", "s", ""];
        NAMES[random.random_range(0..NAMES.len())]
    }

    fn fits(value: &Value, shape: &Shape) -> bool {
        match (shape.sort, value) {
            (Sort::Text, Value::String(text)) => !text.is_empty(),
            (Sort::Number, Value::Number(_)) | (Sort::Bool, Value::Bool(_)) => true,
            (Sort::List, Value::Array(items)) => {
                items.len() >= shape.length && items.iter().all(|it| fits(it, &shape.any_element()))
            }
            (Sort::Object, Value::Object(_)) => shape.fields.iter().all(|(name, field)| fits(&value[name], field)),
            _ => false,
        }
    }

    #[test]
    fn any_placeholder_fits_its_shape_whatever_its_name_suggests() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let (name, shape) = (any_name(&mut random), any_shape(&mut random, 4));
            assert!(fits(&made(name, &shape), &shape), "{name}: {shape:?}");
        }
    }

    /// Saved schedules name their objects by these.
    #[test]
    fn a_seed_gives_the_same_value_in_every_release() {
        assert_eq!(made("stage", &Shape::default()), "unset19b258");
        assert_eq!(made("deploy_role_arn", &Shape::default()), "arn:aws:iam::123456789012:role/unset19b258");
        assert!(!has_token(&Maker::new(ValueOrigin::Generated, "seed").token()));
    }
}
