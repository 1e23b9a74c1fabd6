//! One outline for both of Terraform's syntaxes, from which items can be removed or wrapped.

mod json;
mod line_breaks;
mod native;
pub(crate) mod paths;
pub(crate) mod variables;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) use self::line_breaks::parse_native;
pub(crate) use self::native::spliced;
use crate::error::{FolderError, unreadable};

pub(crate) const MAX_FILE_BYTES: u64 = 4 << 20;
/// The native parser recurses, and a debug build takes tens of KiB for each level.
const PARSER_STACK_BYTES: usize = 256 << 20;
const MAX_NESTING: usize = 500;

/// A block, a label, an attribute or an object's member. Labels nest as they do in JSON:
/// `resource "a" "b" {}` is `resource`, holding `a`, holding `b`.
#[derive(Debug)]
pub(crate) struct Item {
    pub(crate) name: String,
    pub(crate) value: ItemValue,
    pub(crate) children: Vec<Item>,
    /// Known only in the native syntax.
    pub(crate) line: Option<usize>,
    /// The item's bytes in the native syntax, and its number among the members in JSON.
    pub(crate) extent: Range<usize>,
    /// The bytes of an attribute's expression, in the native syntax.
    pub(crate) expression: Option<Range<usize>>,
}

/// A call of a function, in the native syntax.
#[derive(Debug)]
pub(crate) struct FunctionCall {
    pub(crate) name: String,
    pub(crate) line: usize,
    pub(crate) extent: Range<usize>,
    pub(crate) first_argument: Option<Range<usize>>,
    pub(crate) argument_count: usize,
}

/// A range of a file in the native syntax, and what is put in its place.
pub(crate) type Splice = (Range<usize>, String);

#[derive(Debug, PartialEq)]
pub(crate) enum ItemValue {
    /// A string, boolean or null that needs no evaluation.
    Literal(String),
    /// The source of anything that does.
    Expression(String),
    Nested,
}

/// Literal text in a string.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fragment {
    /// The text runs to the string's end.
    Closed(String),
    /// An interpolation follows it.
    Open(String),
}

#[derive(Debug, Default)]
pub(crate) struct HclOutline {
    pub(crate) items: Vec<Item>,
    pub(crate) fragments: Vec<Fragment>,
    pub(crate) calls: Vec<FunctionCall>,
    /// The start and the end of each string such as `"values/${name}.yaml"`, which can only be a file's path.
    pub(crate) computed_files: Vec<(String, String)>,
}

pub(crate) struct HclDocument {
    pub(crate) original: PathBuf,
    pub(crate) copy: PathBuf,
    pub(crate) outline: HclOutline,
    /// What the copy gets besides, whenever it is written.
    pub(crate) splices: Vec<Splice>,
    text: String,
}

impl HclDocument {
    /// Parses `copy`, which the user knows as `original`.
    pub(crate) fn read(copy: &Path, original: &Path) -> Result<Self, FolderError> {
        let facts = fs::metadata(copy).map_err(unreadable(original))?;
        // A device has no length, and a pipe may never end.
        if !facts.is_file() {
            return Err(unreadable(original)(std::io::Error::other("it is not a regular file")));
        } else if facts.len() > MAX_FILE_BYTES {
            let cause = format!("a configuration file may have {} MiB at most", MAX_FILE_BYTES >> 20);
            return Err(FolderError::TooLarge { path: original.into(), cause });
        }
        let bytes = fs::read(copy).map_err(unreadable(original))?;
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned();
        let (outline, splices) = Default::default();
        let mut document = Self { original: original.into(), copy: copy.into(), outline, splices, text };
        document.parse()?;
        Ok(document)
    }

    /// The text with its splices, and with `items` taken out. In the native syntax, all else stays on its line.
    pub(crate) fn without(&self, items: &[&Item]) -> Result<String, FolderError> {
        let extents: Vec<_> = items.iter().map(|item| item.extent.clone()).collect();
        if self.is_json() {
            json::without(&self.text, &extents).map_err(|cause| self.error(cause))
        } else {
            let removals = extents.into_iter().map(|extent| (extent, String::new()));
            Ok(native::spliced(&self.text, removals.chain(self.splices.iter().cloned()).collect()))
        }
    }

    /// The top-level items called `name`, a level down: their labels, or their content.
    pub(crate) fn inside(&self, name: &str) -> impl Iterator<Item = &Item> {
        self.outline.items.iter().filter(move |item| item.name == name).flat_map(|item| &item.children)
    }

    /// The same file, had it this text in the native syntax.
    pub(crate) fn with_text(&self, text: String) -> Result<Self, FolderError> {
        let outline = native_outline(&text).map_err(|cause| self.error(cause))?;
        Ok(Self { original: self.original.clone(), copy: self.copy.clone(), outline, splices: Vec::new(), text })
    }

    /// Parses the text that `file` once had.
    pub(crate) fn of_text(file: &Path, text: &str) -> Result<Self, FolderError> {
        let (outline, splices) = Default::default();
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let mut document = Self { original: file.into(), copy: file.into(), outline, splices, text };
        document.parse()?;
        Ok(document)
    }

    fn parse(&mut self) -> Result<(), FolderError> {
        let outline = if self.is_json() { json::outline(&self.text) } else { native_outline(&self.text) };
        self.outline = outline.map_err(|cause| self.error(cause))?;
        Ok(())
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn source(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// An attribute's expression in brackets, in which it can stand anywhere.
    pub(crate) fn bracketed(&self, item: &Item) -> Option<String> {
        item.expression.as_ref().map(|expression| format!("({}{}", self.source(expression), self.closing(expression)))
    }

    /// The splices that put `expression` in brackets, between `before` and `after`.
    pub(crate) fn wrapping(&self, expression: &Range<usize>, before: &str, after: &str) -> [Splice; 2] {
        let Range { start, end } = *expression;
        [(start..start, format!("{before}(")), (end..end, format!("{}{after}", self.closing(expression)))]
    }

    /// A heredoc's last line may hold nothing else.
    fn closing(&self, expression: &Range<usize>) -> &'static str {
        if self.source(expression).contains("<<") { "\n)" } else { ")" }
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub(crate) fn error(&self, cause: String) -> FolderError {
        FolderError::Syntax { file: self.original.clone(), copy: self.copy.clone(), cause }
    }

    fn is_json(&self) -> bool {
        self.copy.extension().is_some_and(|extension| extension == "json")
    }
}

impl Item {
    pub(crate) fn named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Self> {
        self.named(name).next()
    }

    pub(crate) fn literal(&self) -> Option<&str> {
        match &self.value {
            ItemValue::Literal(text) => Some(text),
            ItemValue::Expression(_) | ItemValue::Nested => None,
        }
    }

    /// The literal, or else the expression's source.
    pub(crate) fn text(&self) -> &str {
        match &self.value {
            ItemValue::Literal(text) | ItemValue::Expression(text) => text,
            ItemValue::Nested => "",
        }
    }
}

/// `text` as a string of the native syntax, in which nothing is interpolated.
pub(crate) fn quoted(text: &str) -> String {
    // Doubling the `$` of `${`, as hcl-edit does, goes wrong after another `$`.
    let escaped = |c: char| match c {
        '$' | '%' | '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// A value as an expression of the native syntax, on one line.
pub(crate) fn literal(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => quoted(text),
        serde_json::Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        serde_json::Value::Object(all) => {
            let entries: Vec<_> =
                all.iter().map(|(key, value)| format!("{} = {}", quoted(key), literal(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// The literal text in an expression of the native syntax. One that cannot be parsed has none.
pub(crate) fn strings_in(expression: &str) -> Vec<Fragment> {
    native_outline(&format!("it = {expression}\n")).map(|outline| outline.fragments).unwrap_or_default()
}

fn native_outline(text: &str) -> Result<HclOutline, String> {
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
    with_parser_stack(|| native::outline(text))?
}

/// Runs work that parses the native syntax.
pub(crate) fn with_parser_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        let parser = parser.spawn_scoped(scope, work).map_err(|error| error.to_string())?;
        parser.join().map_err(|_| "the parser gave up".into())
    })
}
