//! A relay between the tool and its providers. The tool is told by `TF_REATTACH_PROVIDERS` that its providers are running
//! already, at the relay's sockets.
//!
//! Behind each socket is a [`Provider`]: a real process or a [`Stub`], in wrappers that each add one behaviour.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod activity;
pub mod cloud;
mod dead_end;
pub mod fields;
mod pool;
mod process;
mod provider;
mod recorded_values;
pub mod schema;
mod server;
mod sharing;
mod sleep;
mod socket;
pub mod store;
mod stub;
mod supplement;
mod unconnected;
pub mod values;
mod waiters;
pub mod wire;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use rmpv::Value;
pub use tonic::Status;

pub use self::activity::{Busy, CallActivity};
pub use self::dead_end::DeadEnd;
pub use self::pool::{Launcher, Pool};
pub use self::provider::{Method, Provider, ProviderReply, ProviderRequest};
pub use self::recorded_values::{RecordedValues, Repeating, SavedValues, ValueSet};
pub use self::server::{ProviderEndpoint, RelayServer};
pub use self::sharing::Sharing;
pub use self::sleep::{SkippingSleeps, sleep_of};
pub use self::stub::Stub;
pub use self::supplement::Supplemented;
pub use self::unconnected::Unconnected;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Equal for equal values, within one run.
fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
