//! The results of applyrace, and their formats. Every format is made from one [`Report`].
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod baseline;
mod cost;
mod html;
mod json;
mod junit;
mod markdown;
mod merge;
mod merged;
mod model;
mod saved;
mod schedules;
mod story;
pub mod terminal;
mod turns;
mod words;
mod wrap;

use std::path::Path;

pub use baseline::compare;
pub use merge::{Merge, merge};
pub use merged::*;
pub use model::*;
pub use saved::read_saved;
pub use schedules::Schedules;

/// The files of a report, but its schedules.
pub const FILES: [&str; 4] = ["report.json", "report.md", "junit.xml", "index.html"];

/// The name and the content of each file of a report. `folder` is where they will be saved.
pub fn formats(report: &Report, folder: &Path) -> Vec<(&'static str, String)> {
    let contents =
        [report.to_json(), markdown::page(report, folder), junit::document(report, folder), html::page(report, folder)];
    FILES.into_iter().zip(contents).collect()
}
