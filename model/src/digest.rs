//! Short digests, which name a finding or a generated block in the same way in every run.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How many hexadecimal digits an id has.
const DIGITS: usize = 12;

/// Names a finding for as long as its rule, severity and addresses stay the same. `--accept` takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FindingId(u64);

impl FindingId {
    /// Digests the parts in order. Pass no value of a plan, since a short digest of a secret can be searched for.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let digest = parts.into_iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
        Self(digest.finalize().iter().take(DIGITS / 2).fold(0, |id, &byte| id << 8 | u64::from(byte)))
    }

    /// The id of the loss of what a resource holds. A review gives the `root`, since its roots may share addresses.
    pub fn of_loss(address: &str, root: Option<&str>) -> Self {
        Self::of(["data-lost", "error", address].into_iter().chain(root))
    }
}

impl FromStr for FindingId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_id = text.len() == DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let id = if is_id { u64::from_str_radix(text, 16).ok() } else { None };
        id.map(Self).ok_or_else(|| format!("an id is the {DIGITS} hexadecimal digits shown with a finding"))
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0DIGITS$x}", self.0)
    }
}

impl TryFrom<String> for FindingId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<FindingId> for String {
    fn from(id: FindingId) -> Self {
        id.to_string()
    }
}

impl JsonSchema for FindingId {
    fn schema_name() -> Cow<'static, str> {
        "FindingId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": format!("^[0-9a-fA-F]{{{DIGITS}}}$")})
    }
}
