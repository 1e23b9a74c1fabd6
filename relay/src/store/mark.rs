//! How a resource is known to be on the store. No call names its resource, but the tool hands back with each call the
//! private data of the last answer.

use bytes::Bytes;
use rmpv::Value;

use crate::values;

const PREFIX: &[u8] = b"applyrace-store";

/// The private data of a resource on the store.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    /// The configuration that was last applied. `Nil` for one that has only been imported.
    pub(super) config: Value,
    /// A digest of the provider's build and settings at that time.
    pub(super) settings: u64,
}

impl Mark {
    pub(super) fn read(private: &[u8]) -> Option<Self> {
        let (settings, config) = private.strip_prefix(PREFIX)?.split_first_chunk()?;
        Some(Self { config: values::unpacked(config), settings: u64::from_be_bytes(*settings) })
    }

    pub(super) fn to_bytes(&self) -> Bytes {
        [PREFIX, &self.settings.to_be_bytes(), &values::packed(&self.config)].concat().into()
    }
}

/// Whether a resource with this private data is on the store.
pub fn is_marked(private: &[u8]) -> bool {
    private.starts_with(PREFIX)
}
