//! A provider's schema, cut down to the types in use. Decoding the rest is a good part of the time of a short apply.

pub(crate) mod cache;

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::cloud::IdentitySchemas;
use applyrace_model::json::{entries, items};
use applyrace_model::protobuf;
use applyrace_model::resource_types::Mode;
use applyrace_model::shape::{Shape, Sort};
use bytes::Bytes;
use serde_json::Value;

pub use self::cache::hash_of;
use crate::fields::{identities, schema as field};
use crate::wire::Protocol;

pub(crate) const MODES: [(u32, Mode); 3] = [
    (field::RESOURCES, Mode::Managed),
    (field::DATA_SOURCES, Mode::Data),
    (field::EPHEMERAL_RESOURCES, Mode::Ephemeral),
];

/// The schema of one provider.
pub struct Schema {
    /// The version of the protocol that it speaks.
    pub protocol: Protocol,
    /// What the tool is shown.
    pub(crate) message: Bytes,
    /// Whether the provider works without being asked for it.
    pub(crate) is_optional: bool,
    /// Equal for two providers only if they are the same build.
    pub build: String,
    /// The schema of its own block.
    pub(crate) settings: Block,
    /// The identity schemas of the types in use.
    pub identities: IdentitySchemas,
    types: BTreeMap<(Mode, String), Block>,
}

/// A type of Terraform's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Text,
    Number,
    Bool,
    /// Also a set, which is the same on the wire.
    List(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Block),
    Dynamic,
}

/// The attributes and nested blocks of a resource, or the attributes of an object.
pub(crate) type Block = BTreeMap<String, SchemaMember>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SchemaMember {
    pub(crate) of_type: Type,
    pub(crate) is_block: bool,
    pub(crate) is_configurable: bool,
    pub(crate) is_required: bool,
    pub(crate) is_computed: bool,
    pub(crate) is_write_only: bool,
    pub(crate) is_sensitive: bool,
}

impl Schema {
    pub(crate) fn read(protocol: Protocol, whole: &Bytes, in_use: &BTreeSet<String>, build: String) -> Self {
        let (mut message, mut types) = (Vec::new(), BTreeMap::new());
        for entry in protobuf::fields(whole).filter(|entry| entry.number != identities::BESIDE_SCHEMA) {
            if let Some((_, mode)) = MODES.iter().find(|(number, _)| *number == entry.number) {
                let name = protobuf::text(&entry.content, field::NAME);
                if !in_use.contains(&name) {
                    continue;
                }
                let block = protobuf::field(&protobuf::field(&entry.content, field::ENTRY), field::BLOCK);
                types.insert((*mode, name), read_block(&block, protocol));
            }
            message.extend(entry.raw);
        }
        let is_optional = protobuf::number(&protobuf::field(whole, field::CAPABILITIES), field::IS_OPTIONAL) != 0;
        let settings = read_block(&protobuf::field(&protobuf::field(whole, field::PROVIDER), field::BLOCK), protocol);
        let identities = read_identities(&protobuf::field(whole, identities::BESIDE_SCHEMA), in_use);
        Self { protocol, message: message.into(), is_optional, build, settings, identities, types }
    }

    pub(crate) fn block(&self, mode: Mode, name: &str) -> Option<&Block> {
        self.types.get(&(mode, name.to_owned()))
    }

    /// Whether the provider has this type.
    pub fn has(&self, mode: Mode, name: &str) -> bool {
        self.block(mode, name).is_some()
    }

    /// What a type takes at a path of nested blocks that ends in an argument. `None` if it has no such thing.
    pub fn argument(&self, mode: Mode, name: &str, path: &[String]) -> Option<Shape> {
        let (last, blocks) = path.split_last()?;
        let mut block = self.block(mode, name)?;
        for name in blocks {
            block = block.get(name)?.of_type.members()?;
        }
        Some(block.get(last)?.of_type.shape())
    }
}

impl Type {
    /// The members of an object, or of each object in a collection.
    pub(crate) fn members(&self) -> Option<&Block> {
        match self {
            Self::Object(block) => Some(block),
            Self::List(element) | Self::Map(element) => element.members(),
            _ => None,
        }
    }

    /// A provider's types only say what is accepted. `"1"` is accepted as a number, and `1` as a string.
    fn shape(&self) -> Shape {
        match self {
            Self::Text => Shape::of(Sort::Text),
            Self::Number => Shape::of(Sort::Number),
            Self::Bool => Shape::of(Sort::Bool),
            Self::List(element) => Shape::holding(Sort::List, element.shape()),
            Self::Map(element) => Shape::holding(Sort::Map, element.shape()),
            Self::Tuple(_) => Shape::of(Sort::List),
            Self::Object(_) => Shape::of(Sort::Object),
            Self::Dynamic => Shape::default(),
        }
    }

    /// From the JSON that the protocol writes a type in, such as `["list", "string"]`.
    fn of(json: &Value) -> Self {
        let inner = || Box::new(Self::of(&json[1]));
        match json.as_str().or(json[0].as_str()) {
            Some("string") => Self::Text,
            Some("number") => Self::Number,
            Some("bool") => Self::Bool,
            Some("list" | "set") => Self::List(inner()),
            Some("map") => Self::Map(inner()),
            Some("tuple") => Self::Tuple(items(&json[1]).iter().map(Self::of).collect()),
            Some("object") => Self::Object(
                entries(&json[1]).map(|(name, it)| (name.clone(), SchemaMember::plain(Self::of(it)))).collect(),
            ),
            _ => Self::Dynamic,
        }
    }

    /// The type of a nested block. `nesting` is the protocol's number for how it nests.
    fn nested(block: Block, nesting: u64) -> Self {
        match nesting {
            2 | 3 => Self::List(Box::new(Self::Object(block))),
            4 => Self::Map(Box::new(Self::Object(block))),
            _ => Self::Object(block),
        }
    }

    pub(crate) fn has_dynamic(&self) -> bool {
        match self {
            Self::Dynamic => true,
            Self::List(element) | Self::Map(element) => element.has_dynamic(),
            Self::Object(block) => block.values().any(|member| member.of_type.has_dynamic()),
            Self::Text | Self::Number | Self::Bool | Self::Tuple(_) => false,
        }
    }
}

impl SchemaMember {
    fn plain(of_type: Type) -> Self {
        Self {
            of_type,
            is_block: false,
            is_configurable: true,
            is_required: false,
            is_computed: false,
            is_write_only: false,
            is_sensitive: false,
        }
    }
}

fn read_identities(message: &Bytes, in_use: &BTreeSet<String>) -> IdentitySchemas {
    let mut all = IdentitySchemas::new();
    for entry in protobuf::repeated(message, identities::SCHEMAS) {
        let (name, schema) = (protobuf::text(&entry, field::NAME), protobuf::field(&entry, field::ENTRY));
        if in_use.contains(&name) {
            let attributes = protobuf::repeated(&schema, identities::ATTRIBUTES);
            all.insert(name, attributes.map(|attribute| protobuf::text(&attribute, field::NAME)).collect());
        }
    }
    all
}

fn read_block(message: &Bytes, protocol: Protocol) -> Block {
    let mut block = read_attributes(message, field::ATTRIBUTES, protocol);
    for nested in protobuf::repeated(message, field::BLOCK_TYPES) {
        let inner = read_block(&protobuf::field(&nested, field::BLOCK), protocol);
        let of_type = Type::nested(inner, protobuf::number(&nested, field::NESTING));
        block.insert(
            protobuf::text(&nested, field::NAME),
            SchemaMember {
                is_block: true,
                is_required: protobuf::number(&nested, field::MIN_ITEMS) > 0,
                ..SchemaMember::plain(of_type)
            },
        );
    }
    block
}

fn read_attributes(message: &Bytes, number: u32, protocol: Protocol) -> Block {
    let attribute = |attribute: Bytes| {
        let is = |number| protobuf::number(&attribute, number) != 0;
        let nested = protobuf::field(&attribute, field::NESTED_TYPE);
        let of_type = if nested.is_empty() {
            Type::of(&serde_json::from_slice(&protobuf::field(&attribute, field::TYPE)).unwrap_or_default())
        } else {
            let inner = read_attributes(&nested, field::NESTED_ATTRIBUTES, protocol);
            Type::nested(inner, protobuf::number(&nested, field::NESTING))
        };
        let write_only = if protocol == Protocol::Five { field::WRITE_ONLY_IN_FIVE } else { field::WRITE_ONLY_IN_SIX };
        let member = SchemaMember {
            is_configurable: is(field::REQUIRED) || is(field::OPTIONAL),
            is_required: is(field::REQUIRED),
            is_computed: is(field::COMPUTED),
            is_write_only: is(write_only),
            is_sensitive: is(field::SENSITIVE),
            ..SchemaMember::plain(of_type)
        };
        (protobuf::text(&attribute, field::NAME), member)
    };
    protobuf::repeated(message, number).map(attribute).collect()
}
