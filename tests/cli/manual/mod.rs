//! Holds the manual to the product.

mod codes;
mod examples;
mod links;
mod promises;
mod reference;

use std::path::{Path, PathBuf};

use crate::common::{files_under, project_file};

/// Every page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let mut files = files_under(Path::new(&project_file("docs")));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.extend(["README.md", "CONTRIBUTING.md"].map(|name| project_file(name).into()));
    files.into_iter().map(|file| (file.clone(), std::fs::read_to_string(file).unwrap())).collect()
}
