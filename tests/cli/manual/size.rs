//! The manual stays short enough to be read.

use super::pages;

const MAX_PAGES: usize = 20;
const MAX_WORDS: usize = 17_500;

/// Counts words as `wc -w` does, leaving out the parts that tests generate.
fn written_words(text: &str) -> usize {
    let mut parts = text.split("<!-- generated: ");
    let start = parts.next().unwrap();
    let rest = parts.map(|part| part.split_once("<!-- end -->").unwrap().1);
    rest.chain([start]).flat_map(str::split_whitespace).count()
}

#[test]
fn the_manual_keeps_to_its_pages_and_words() {
    let mut manual = pages();
    manual.retain(|(page, _)| !page.ends_with("CONTRIBUTING.md"));
    let in_docs = manual.iter().filter(|(page, _)| !page.ends_with("README.md")).count();
    assert!(in_docs <= MAX_PAGES, "docs/ has {in_docs} pages, and may have {MAX_PAGES}");
    let words: usize = manual.iter().map(|(_, text)| written_words(text)).sum();
    assert!(words <= MAX_WORDS, "README.md and docs/ have {words} written words, and may have {MAX_WORDS}");
}
