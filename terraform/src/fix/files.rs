//! Finds the files that edits belong in, and makes their new text in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::Tool;

use super::edit::{ArgumentEdit, EditKind};
use super::{Edit, FixObstacle, json, native};
use crate::files::names::{UNIT_FILE, primary_files};
use crate::files::paths::is_local;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The files of a folder that edits change, by their paths within it.
#[derive(Debug)]
pub struct Edited {
    root: PathBuf,
    tool: Tool,
    pub(super) files: BTreeMap<PathBuf, EditedFile>,
}

#[derive(Debug)]
pub(super) struct EditedFile {
    /// `None` if it is new.
    pub(super) old: Option<String>,
    pub(super) new: String,
}

/// Puts the files back when it is dropped.
#[derive(Debug)]
pub struct Undo(Edited);

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

impl Edited {
    /// Reads the root module at `root`, and the local modules within it. It writes nothing.
    pub fn of(root: &Path, tool: Tool, edits: &[Edit]) -> Result<Self, FixObstacle> {
        let root = root.canonicalize().map_err(|cause| FixObstacle::Io(format!("{}: {cause}", root.display())))?;
        let (mut edited, mut blocks) = (Self { root, tool, files: BTreeMap::new() }, Vec::new());
        for Edit(kind) in edits {
            match kind {
                EditKind::Add(text) => blocks.push(text.as_str()),
                EditKind::Set(block, setting) => edited.set(block, setting)?,
            }
        }
        if !blocks.is_empty() {
            edited.add(&blocks.join("\n"));
        }
        edited.files.retain(|_, file| file.old.as_ref() != Some(&file.new));
        if edited.files.is_empty() && !edits.is_empty() { Err(FixObstacle::Pointless) } else { Ok(edited) }
    }

    /// Writes the files. Use it only on a working copy.
    pub fn write(self) -> Result<Undo, FixObstacle> {
        let undo = Undo(self);
        for (path, file) in &undo.0.files {
            fs::write(undo.0.root.join(path), &file.new).map_err(|cause| FixObstacle::Io(cause.to_string()))?;
        }
        Ok(undo)
    }

    /// The path with its links resolved, and the text so far, of each of a module's files.
    fn texts(&self, module: &Path) -> Vec<(PathBuf, String)> {
        let read = |path: PathBuf| {
            let path = path.canonicalize().ok()?;
            let edited = path.strip_prefix(&self.root).ok().and_then(|within| self.files.get(within));
            let text = edited.map(|file| file.new.clone()).or_else(|| fs::read_to_string(&path).ok())?;
            Some((path, text))
        };
        primary_files(module, self.tool).into_iter().filter_map(read).collect()
    }

    fn set(&mut self, block: &str, setting: &ArgumentEdit) -> Result<(), FixObstacle> {
        let outside = || FixObstacle::Outside(block.to_owned());
        let (mut module, mut parts) = (self.root.clone(), block.split('.').collect::<Vec<_>>());
        while let ["module", name, _, ..] = parts[..] {
            let source = self.texts(&module).iter().find_map(|(path, text)| {
                let text = text.trim_start_matches(BYTE_ORDER_MARK);
                if is_json(path) { json::source(text, name) } else { native::source(text, name) }
            });
            module = module.join(source.filter(|it| is_local(it)).ok_or_else(outside)?);
            parts.drain(..2);
        }
        if !matches!(parts[..], ["module" | "data", ..]) {
            parts.insert(0, "resource");
        }
        for (path, old) in self.texts(&module) {
            let text = old.trim_start_matches(BYTE_ORDER_MARK);
            let splice =
                if is_json(&path) { json::set(text, &parts, setting) } else { native::set(text, &parts, setting) };
            let Some((range, replacement)) = splice else { continue };
            let (mut new, mark) = (old.clone(), old.len() - text.len());
            new.replace_range(mark + range.start..mark + range.end, &replacement);
            let within = path.strip_prefix(&self.root).map_err(|_| outside())?;
            self.files.entry(within.to_owned()).or_insert(EditedFile { old: Some(old), new: String::new() }).new = new;
            return Ok(());
        }
        Err(if self.is_a_unit() { outside() } else { FixObstacle::NotEditable(block.to_owned()) })
    }

    /// Terragrunt lays a unit's files over those of its source.
    fn is_a_unit(&self) -> bool {
        self.root.join(UNIT_FILE).exists()
    }

    /// New blocks get a file of their own, whose patch has no lines of the user's.
    fn add(&mut self, blocks: &str) {
        let end = self.texts(&self.root).first().map_or("\n", |(_, text)| native::line_ending(text));
        let stem = if self.is_a_unit() { "moved-in-unit" } else { "moved" };
        let stems = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let is_free = |stem: &String| {
            ["tf", "tofu"].iter().all(|it| fs::symlink_metadata(self.root.join(format!("{stem}.{it}"))).is_err())
        };
        let name = { stems }.find(is_free).unwrap_or_default() + ".tf";
        self.files.insert(name.into(), EditedFile { old: None, new: blocks.replace('\n', end) });
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        for (path, file) in &self.0.files {
            let path = self.0.root.join(path);
            // It fails only if the working copy has gone.
            file.old.as_ref().map_or_else(|| fs::remove_file(&path), |old| fs::write(&path, old)).ok();
        }
    }
}
