//! The results of applyrace, and their formats. Every format is made from one [`Report`].
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod baseline;
mod change;
mod cost;
pub mod escape;
mod fix;
mod html;
mod json;
mod junit;
mod loss;
mod markdown;
mod merge;
mod merged;
mod model;
mod raced;
mod report;
mod review;
mod row;
mod saved;
mod schedules;
mod story;
pub mod terminal;
mod thresholds;
mod words;
mod wrap;

use std::path::Path;

pub use baseline::compare;
pub use change::{Declaration, SettingsEntry};
pub use fix::{Fix, Form, Offer, Rejected};
pub use loss::{Loss, Lost};
pub use merge::{Merge, merge};
pub use merged::*;
pub use model::*;
pub use raced::{Backend, Raced, RacedAction, RacedResource};
pub use report::{Report, Subject};
pub use review::{Review, SourceLine};
pub use row::Row;
pub use saved::read_saved;
pub use schedules::Schedules;

/// The files of a report, but its schedules and patches. Only a review has the last.
const FILES: [&str; 5] = ["report.json", "report.md", "junit.xml", "index.html", "report.sarif"];

/// The names of the files that [`formats`] gives.
pub fn file_names(report: &Report) -> &'static [&'static str] {
    &FILES[..FILES.len() - usize::from(report.review.is_none())]
}

/// The name and the content of each file of a report. `folder` is where they will be saved.
pub fn formats(report: &Report, folder: &Path) -> Vec<(&'static str, String)> {
    let page =
        if report.is_of_changes() { change::comment::page(report, folder) } else { markdown::page(report, folder) };
    let contents = [report.to_json(), page, junit::document(report, folder), html::page(report, folder)];
    let sarif = report.review.iter().map(|_| review::sarif::log(report));
    FILES.into_iter().zip(contents.into_iter().chain(sarif)).collect()
}
