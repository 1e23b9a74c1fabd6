//! The static check, on plans written here in the shape that the providers give them.
#![allow(clippy::unwrap_used, clippy::panic)]

mod clusters;
mod collisions;
mod fixes;
mod grants;
mod inputs;
mod properties;
mod recorded;
mod reports;
mod support;
