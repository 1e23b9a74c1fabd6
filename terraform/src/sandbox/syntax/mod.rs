//! One outline for both of Terraform's syntaxes, from which items can be removed.

mod json;
mod native;

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use super::{Error, error::unreadable};

pub(super) const MAX_FILE_BYTES: u64 = 4 << 20;
/// The native parser recurses, and a debug build takes tens of KiB for each level.
const PARSER_STACK_BYTES: usize = 256 << 20;
const MAX_NESTING: usize = 500;

/// A block, a label, an attribute or an object's member. Labels nest as they do in JSON:
/// `resource "a" "b" {}` is `resource`, holding `a`, holding `b`.
#[derive(Debug)]
pub(super) struct Item {
    pub(super) name: String,
    pub(super) value: Value,
    pub(super) children: Vec<Item>,
    /// Known only in the native syntax.
    pub(super) line: Option<usize>,
    /// Its bytes in the native syntax, and its number among the members in JSON.
    extent: Range<usize>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Value {
    /// A string, boolean or null that needs no evaluation.
    Literal(String),
    /// The source of anything that does.
    Expression(String),
    Nested,
}

/// Literal text in a string.
#[derive(Debug)]
pub(super) enum Fragment {
    /// It runs to the string's end.
    Closed(String),
    /// An interpolation follows it.
    Open(String),
}

#[derive(Debug, Default)]
pub(super) struct Outline {
    pub(super) items: Vec<Item>,
    pub(super) fragments: Vec<Fragment>,
}

pub(super) struct Document {
    pub(super) original: PathBuf,
    pub(super) copy: PathBuf,
    pub(super) outline: Outline,
    text: String,
}

impl Document {
    /// Parses `copy`, which the user knows as `original`.
    pub(super) fn read(copy: &Path, original: &Path) -> Result<Self, Error> {
        if fs::metadata(copy).map_err(unreadable(original))?.len() > MAX_FILE_BYTES {
            let cause = format!("a configuration file may have {} MiB at most", MAX_FILE_BYTES >> 20);
            return Err(Error::TooLarge { path: original.into(), cause });
        }
        let bytes = fs::read(copy).map_err(unreadable(original))?;
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned();
        let mut document = Self { original: original.into(), copy: copy.into(), outline: Outline::default(), text };
        let outline = if document.is_json() { json::outline(&document.text) } else { native_outline(&document.text) };
        document.outline = outline.map_err(|cause| document.error(cause))?;
        Ok(document)
    }

    /// The text with `items` taken out. In the native syntax, all else stays on its line.
    pub(super) fn without(&self, items: &[&Item]) -> Result<String, Error> {
        let extents: Vec<_> = items.iter().map(|item| item.extent.clone()).collect();
        if self.is_json() {
            json::without(&self.text, &extents).map_err(|cause| self.error(cause))
        } else {
            Ok(native::without(&self.text, &extents))
        }
    }

    /// The top-level items called `name`, a level down: their labels, or their content.
    pub(super) fn inside(&self, name: &str) -> impl Iterator<Item = &Item> {
        self.outline.items.iter().filter(move |item| item.name == name).flat_map(|item| &item.children)
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// `FILE:LINE`.
    pub(super) fn place(&self, item: &Item) -> String {
        let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", self.original.display())
    }

    pub(super) fn error(&self, cause: String) -> Error {
        Error::Syntax { file: self.original.clone(), copy: self.copy.clone(), cause }
    }

    fn is_json(&self) -> bool {
        self.copy.extension().is_some_and(|extension| extension == "json")
    }
}

impl Item {
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.named(name).next()
    }

    pub(super) fn literal(&self) -> Option<&str> {
        match &self.value {
            Value::Literal(text) => Some(text),
            Value::Expression(_) | Value::Nested => None,
        }
    }

    /// The literal, or else the expression's source.
    pub(super) fn text(&self) -> &str {
        match &self.value {
            Value::Literal(text) | Value::Expression(text) => text,
            Value::Nested => "",
        }
    }
}

/// `text` as a string of the native syntax, in which nothing is interpolated.
pub(super) fn quoted(text: &str) -> String {
    // Doubling the `$` of `${`, as hcl-edit does, goes wrong after another `$`.
    let escaped = |c: char| match c {
        '$' | '%' | '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn native_outline(text: &str) -> Result<Outline, String> {
    let mut depth = 0_usize;
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("brackets may nest {MAX_NESTING} deep at most"));
        }
    }
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        let parser = parser.spawn_scoped(scope, || native::outline(text)).map_err(|error| error.to_string())?;
        parser.join().unwrap_or_else(|_| Err("the parser gave up".into()))
    })
}
