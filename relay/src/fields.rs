//! The numbers of the fields that the relay reads and writes. They are the same in `tfplugin5.proto` and
//! `tfplugin6.proto`, as of Terraform 1.15.5.

#![allow(missing_docs, reason = "each has the name that the protocol gives it")]

/// A field of every call that is for one type.
pub const TYPE_NAME: u32 = 1;

/// `ConfigureProvider`.
pub mod configure {
    pub const CONFIG: u32 = 2;
    /// A field of the answer.
    pub const DIAGNOSTICS: u32 = 1;
}

/// One diagnostic.
pub mod diagnostic {
    pub const SEVERITY: u32 = 1;
    pub const SUMMARY: u32 = 2;
    /// The severity of an error.
    pub const ERROR: u64 = 1;
}

/// The answer to `GetResourceIdentitySchemas`.
pub mod identities {
    pub const SCHEMAS: u32 = 1;
    /// A field of one schema.
    pub const ATTRIBUTES: u32 = 2;
    /// No field of the protocol's: the answer is kept under this number, with the provider's schema.
    pub const BESIDE_SCHEMA: u32 = 10_000;
}

/// The answers to the calls that validate a configuration.
pub mod validated {
    pub const DIAGNOSTICS: u32 = 1;
}

/// `UpgradeResourceState`.
pub mod upgrade {
    pub const RAW_STATE: u32 = 3;
    /// Within the raw state.
    pub const JSON: u32 = 1;
}

/// `ReadResource`.
pub mod read {
    pub const CURRENT_STATE: u32 = 2;
    pub const PRIVATE: u32 = 3;
}

/// The answers to `UpgradeResourceState`, `MoveResourceState`, `ReadResource` and `ReadDataSource`.
pub mod found {
    pub const STATE: u32 = 1;
    pub const DIAGNOSTICS: u32 = 2;
    pub const PRIVATE: u32 = 3;
}

/// `MoveResourceState`.
pub mod moving {
    pub const SOURCE_STATE: u32 = 4;
    pub const TARGET_TYPE_NAME: u32 = 5;
    pub const SOURCE_PRIVATE: u32 = 6;
}

/// `ImportResourceState`.
pub mod import {
    pub const ID: u32 = 2;
}

/// Its answer, and each resource in that.
pub mod imported {
    pub const RESOURCES: u32 = 1;
    pub const DIAGNOSTICS: u32 = 2;
    pub const STATE: u32 = 2;
    pub const PRIVATE: u32 = 3;
}

/// `PlanResourceChange` and `ApplyResourceChange`.
pub mod change {
    pub const PRIOR_STATE: u32 = 2;
    /// In a plan's call it is the proposed state.
    pub const PLANNED_STATE: u32 = 3;
    pub const CONFIG: u32 = 4;
    pub const PRIVATE: u32 = 5;
    /// Only in a plan's call.
    pub const PRIOR_IDENTITY: u32 = 8;
}

/// The answer to `PlanResourceChange`.
pub mod planned {
    pub const STATE: u32 = 1;
    pub const REQUIRES_REPLACE: u32 = 2;
    pub const PRIVATE: u32 = 3;
    pub const DIAGNOSTICS: u32 = 4;
    pub const LEGACY_TYPE_SYSTEM: u32 = 5;
}

/// The answer to `ApplyResourceChange`.
pub mod applied {
    pub const STATE: u32 = 1;
    pub const PRIVATE: u32 = 2;
    pub const DIAGNOSTICS: u32 = 3;
    pub const LEGACY_TYPE_SYSTEM: u32 = 4;
}

/// `ReadDataSource` and `OpenEphemeralResource`.
pub mod look_up {
    pub const CONFIG: u32 = 2;
}

/// The answer to `OpenEphemeralResource`.
pub mod opened {
    pub const DIAGNOSTICS: u32 = 1;
    pub const RESULT: u32 = 3;
}

/// An event of `InvokeAction`.
pub mod action {
    pub const COMPLETED: u32 = 2;
}

/// The answer to `GetProviderSchema`, and the messages within it.
pub mod schema {
    pub const PROVIDER: u32 = 1;
    pub const RESOURCES: u32 = 2;
    pub const DATA_SOURCES: u32 = 3;
    pub const CAPABILITIES: u32 = 6;
    pub const EPHEMERAL_RESOURCES: u32 = 8;
    /// A field of the capabilities.
    pub const IS_OPTIONAL: u32 = 2;
    pub const CAN_MOVE: u32 = 3;
    /// A field of a map's entry, of an attribute and of a nested block.
    pub const NAME: u32 = 1;
    /// A field of a map's entry.
    pub const ENTRY: u32 = 2;
    /// A field of a schema and of a nested block.
    pub const BLOCK: u32 = 2;
    /// Fields of a block.
    pub const ATTRIBUTES: u32 = 2;
    pub const BLOCK_TYPES: u32 = 3;
    /// A field of a nested block and of a nested type.
    pub const NESTING: u32 = 3;
    /// A field of a nested block.
    pub const MIN_ITEMS: u32 = 4;
    /// Fields of an attribute.
    pub const TYPE: u32 = 2;
    pub const REQUIRED: u32 = 4;
    pub const OPTIONAL: u32 = 5;
    pub const COMPUTED: u32 = 6;
    pub const SENSITIVE: u32 = 7;
    /// Protocol 6 has the nested type here, and protocol 5 `write_only`.
    pub const NESTED_TYPE: u32 = 10;
    pub const WRITE_ONLY_IN_FIVE: u32 = 10;
    pub const WRITE_ONLY_IN_SIX: u32 = 11;
    /// A field of a nested type.
    pub const NESTED_ATTRIBUTES: u32 = 1;
}
