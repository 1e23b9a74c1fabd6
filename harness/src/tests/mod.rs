//! Tests that span modules. Only `conformance` starts processes.

mod conformance;
mod layers;
mod reduction;
mod toy;
