//! The columns of the table of types. Users write the same rows for their own providers, so each comment here is also
//! the manual's and the schema's text for its key.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is known of one resource type.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TypeRow {
    /// What its object is called. Two types of one provider with one noun are two ways to manage the same objects.
    pub noun: String,
    /// The arguments that say which object it is, with its own name last.
    pub key: Vec<String>,
    /// More such arguments, which may be unset.
    pub qualifiers: Vec<String>,
    /// The arguments that only name the object, besides the usual ones such as `name`.
    pub names: Vec<String>,
    /// What a create does while an object with its key is there. Without this, the key is only a hint.
    pub again: Option<SecondCreate>,
    /// The values besides its key that only one object can have.
    pub unique: Vec<UniqueValue>,
    /// The values that the provider plans and the cloud refuses.
    pub refused_values: Vec<RefusedValue>,
    /// The updates that the provider plans and the cloud refuses.
    pub refused_updates: Vec<RefusedUpdate>,
    /// What stands between the parts of the key in an import id, if they make one.
    pub import: Option<String>,
    /// How long its `name_prefix` may be, if that is much shorter than its `name` may be.
    pub longest_prefix: Option<usize>,
    /// What cannot be made again from the configuration.
    pub holds: Option<Holding>,
    /// The blocks that each describe a data disk, which may be deleted with the object.
    pub disks: Vec<String>,
    /// What stops working while the object is missing.
    pub serves: Option<Serving>,
    /// If one of these conditions holds, a destroy leaves the object alone.
    pub spared: Vec<String>,
    /// If one of these conditions holds, the object is a replica or a view, and has no data of its own.
    pub copies: Vec<String>,
    /// If one of these conditions holds, a destroy is refused.
    pub guards: Vec<String>,
    /// The arguments that name an object which this one is deleted with, each with that object's type.
    pub within: BTreeMap<String, String>,
    /// The arguments that name an object which cannot be deleted while this one uses it, each with its possible types.
    pub keeps: BTreeMap<String, Vec<String>>,
    /// For a lock: the types that cannot be deleted either, if they are within an object that it keeps.
    pub keeps_contents: Vec<String>,
    /// The arguments that name an object which must be there when this one is written, and may be deleted afterwards.
    pub needs: BTreeMap<String, Vec<String>>,
    /// The arguments that name an object which may be missing at any time.
    pub mentions: BTreeMap<String, Vec<String>>,
    /// The attributes that are the whole list of what another type manages one by one.
    pub lists: BTreeMap<String, InlineList>,
    /// The form of each computed attribute that configurations spell out or parse. In a form, `{NAME}` is another
    /// attribute, `{token}` is a made-up word, `{uuid}` a made-up UUID and `{hex}` its 32 digits. A form with
    /// `{NAME?}` is used only if that attribute is set.
    pub computed: BTreeMap<String, String>,
    /// What the service sets for an argument that a new resource leaves out, where that is always the same. A block is
    /// written as a list of one object.
    pub defaults: BTreeMap<String, serde_json::Value>,
    /// Whether its key cannot be used again for a long time after a destroy.
    pub stays_reserved: bool,
    /// Whether the service goes on cleaning up after the destroy has returned. Until then, the object keeps what it kept.
    pub cleans_up_later: bool,
    /// Whether it is a Kubernetes cluster.
    pub is_cluster: bool,
}

impl TypeRow {
    /// Returns the paths of the arguments that its rules read.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let conditions = [&self.spared, &self.copies, &self.guards].into_iter().flatten().map(|it| super::path_in(it));
        let references = [&self.keeps, &self.needs, &self.mentions].into_iter().flat_map(|it| it.keys());
        let arguments = self.key.iter().chain(&self.qualifiers).chain(self.within.keys()).chain(self.lists.keys());
        let unique = self.unique.iter().flat_map(|it| it.among.iter().chain([&it.value]));
        let arguments = arguments.chain(unique).chain(self.refused_updates.iter().map(|it| &it.of));
        arguments
            .chain(self.refused_values.iter().map(|it| &it.of))
            .chain(self.computed.keys())
            .chain(self.defaults.keys())
            .chain(references)
            .map(String::as_str)
            .chain(conditions)
    }
}

/// What a create does while an object with the same key is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SecondCreate {
    /// It reports an error.
    Fails,
    /// It takes that object for its own, and reports success.
    Overwrites,
    /// It makes a second object.
    Another,
    /// It makes a new revision, and what uses a deleted one goes on working.
    Revision,
}

/// A value that only one object can have, such as a range of addresses in a network.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UniqueValue {
    /// What it is called. All types that have a value of this name compete for it.
    pub what: String,
    /// The argument that has it, or a list of such values. Two ranges of addresses clash if they overlap.
    pub value: String,
    /// The arguments that two objects must have in common to clash. The first must be set.
    #[serde(default)]
    pub among: Vec<String>,
    /// If there are such conditions, one of them must hold.
    #[serde(default)]
    pub when: Vec<String>,
    /// Whether two objects can both have it, if both say so.
    #[serde(default)]
    pub is_shared: bool,
}

/// A value that no object can have.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RefusedValue {
    /// The cloud's rule, in one sentence.
    pub rule: String,
    /// The argument that has it.
    pub of: String,
    /// A regular expression that is found in the refused values.
    pub matches: String,
}

/// An update that is refused.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RefusedUpdate {
    /// The cloud's rule, in one sentence.
    pub rule: String,
    /// The argument that changes.
    pub of: String,
    /// Which changes of it are refused.
    #[serde(rename = "if")]
    pub refused: RefusedChange,
    /// If one of these conditions holds, the update is accepted.
    #[serde(default)]
    pub unless: Vec<String>,
}

/// A kind of change to an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RefusedChange {
    /// Any change.
    Changed,
    /// The number gets smaller.
    Lowered,
    /// The range of addresses has none of the old ones, while another object keeps this one.
    MovedInUse,
}

/// What goes for good with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Holding {
    /// What has been stored in it.
    Data,
    /// A key, an address or an id that a new object would not have.
    Identity,
}

/// How an object serves others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Serving {
    /// It gives someone a right.
    Grant,
    /// It allows or forbids traffic or events.
    Rule,
    /// It leads traffic or events somewhere.
    Route,
    /// It is found by its name, so one with another name is another record.
    Record,
    /// It keeps a program running.
    Workload,
}

/// An attribute that is the whole list of what another type manages one by one.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InlineList {
    /// The type that manages one entry.
    pub of: String,
    /// The arguments of that type which all entries share, each with the owner's attribute that gives it.
    pub shared: BTreeMap<String, String>,
    /// Its other arguments, each with the entry's attribute that gives it, or with `.` for the entry itself.
    pub each: BTreeMap<String, String>,
    /// Other types that write this list in their own way. Beside one of them, the verdict is inconclusive.
    #[serde(default)]
    pub also: Vec<String>,
}

/// Something that must be there for an operation, though the resource does not refer to it. The rule applies only if the
/// configuration itself provides that, before the change or after it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PrerequisiteRow {
    /// The cloud's rule, in one sentence.
    pub rule: String,
    /// Where the rule comes from.
    #[serde(default)]
    pub source: String,
    /// The types that need it. One that ends in `*` stands for all that begin so.
    pub of: Vec<String>,
    /// The conditions that such a resource must all meet.
    #[serde(default)]
    pub when: Vec<String>,
    /// The operations that need it.
    pub during: Vec<CloudVerb>,
    /// The error without it.
    pub error: String,
    /// Any one of these provides it.
    pub by: Vec<ProvidingType>,
}

/// What is done to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CloudVerb {
    /// The object is created.
    Create,
    /// A plan reads the object.
    Read,
    /// The object is updated in place.
    Update,
    /// The object is destroyed.
    Destroy,
    /// The service cleans up after the destroy.
    CleanUp,
}

/// The resources that provide a prerequisite.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProvidingType {
    /// Their type. An entry of a list counts as the type that manages one.
    #[serde(rename = "type")]
    pub resource_type: String,
    /// Their arguments that must name the same object as an argument of the resource that needs them.
    #[serde(default)]
    pub same: BTreeMap<String, String>,
    /// As `same`, but they may also name what that object is within.
    #[serde(default)]
    pub over: BTreeMap<String, String>,
    /// The arguments of the resource that needs them, each with conditions. One must hold for the object that it names.
    #[serde(default)]
    pub only_if: BTreeMap<String, Vec<String>>,
    /// As `only_if`, but none must hold.
    #[serde(default)]
    pub unless: BTreeMap<String, Vec<String>>,
    /// Their arguments that must have one of some values.
    #[serde(default)]
    pub with: BTreeMap<String, Vec<String>>,
    /// Their argument that must be the principal who runs the apply.
    #[serde(default)]
    pub applier: Option<String>,
}

/// What holds for every type of one provider.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderRow {
    /// Whether a new key is a replacement, also where no provider plans it.
    pub has_fixed_keys: bool,
    /// Whether a type with no row is known by its `name`, so that a second create fails.
    pub has_unique_names: bool,
    /// Whether two names that differ only in case are one name.
    pub ignores_case: bool,
    /// The segment of an id that is followed by the account which the object is in.
    pub account_segment: Option<String>,
    /// As in [`TypeRow`].
    pub within: BTreeMap<String, String>,
    /// As in [`TypeRow`].
    pub guards: Vec<String>,
    /// As in [`TypeRow`]. They are also the forms of its data sources' results.
    pub computed: BTreeMap<String, String>,
}
