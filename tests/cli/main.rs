//! End to end, through the binary. It is one test program, since each is linked with every dependency.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers fail a test as the test itself would")]

mod actors;
mod authoring;
mod aws;
mod change;
mod change_folders;
mod charts;
mod check;
mod cluster;
mod common;
mod format_1;
mod generated;
mod guards;
mod hcl;
mod in_process;
mod library;
mod log;
mod nightly;
mod relay;
mod repeatability;
mod report;
mod report_job;
mod resets;
mod right_orders;
mod safety;
mod scale;
mod search;
mod tools;
