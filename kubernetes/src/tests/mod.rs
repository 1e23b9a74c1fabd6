//! Tests that span modules. Only `conformance` starts processes.

mod conformance;
mod reduction;
