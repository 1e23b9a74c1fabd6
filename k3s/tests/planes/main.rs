//! Real control planes, through the public API. Processes are observed through `/proc`.
//!
//! Tests named `docker_*` are ignored by default. Run `k3s/test-image/build` before them.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers fail a test as the test itself would")]

mod contract;
mod docker;
mod local;
mod processes;
mod supervised;
mod support;
