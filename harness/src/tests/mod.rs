//! Tests that span modules, and start no process.

mod layers;
mod reduction;
mod toy;
