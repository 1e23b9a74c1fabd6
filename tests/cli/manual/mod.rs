//! Holds the manual to the product.

mod codes;
mod examples;
mod links;
mod promises;
mod reference;
mod size;

use std::path::{Path, PathBuf};

use crate::common::{files_under, project_file};

/// Every page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let mut files = files_under(Path::new(&project_file("docs")));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.extend(["README.md", "CONTRIBUTING.md"].map(|name| project_file(name).into()));
    files.into_iter().map(|file| (file.clone(), std::fs::read_to_string(file).unwrap())).collect()
}

/// Compares one `<!-- generated: NAME -->` part of a page with `content`. With `UPDATE_MANUAL=1`, writes it.
#[track_caller]
pub fn fill_one(page: &str, name: &str, content: &str) {
    // Several tests have parts of one page.
    static WRITING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = WRITING.lock();
    let (file, mark) = (crate::common::project_file(page), format!("<!-- generated: {name} -->\n"));
    let text = std::fs::read_to_string(&file).unwrap();
    let (start, rest) = text.split_once(&mark).unwrap();
    let (written, end) = rest.split_once("<!-- end -->").unwrap();
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(file, format!("{start}{mark}{content}<!-- end -->{end}")).unwrap();
    } else {
        assert_eq!(written, content, "{page} is out of date; run this test with UPDATE_MANUAL=1");
    }
}
