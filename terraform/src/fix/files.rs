//! Finds the files that edits belong in, and makes their new text in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::Tool;

use super::edit::{ArgumentEdit, EditKind};
use super::{Edit, FixObstacle, PatchPlace, json, native, relabel};
use crate::files::boundary::repository_of;
use crate::files::names::{UNIT_FILE, primary_files};
use crate::files::paths::is_local;
use crate::source::Folder;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The files that edits change, by their absolute paths.
#[derive(Debug)]
pub struct Edited {
    pub(super) root: PathBuf,
    /// No file outside this is edited.
    pub(super) top: PathBuf,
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
    /// Reads the user's root module, and the local modules within its repository, or with none, within its folder.
    pub fn in_repository(root: &Path, tool: Tool, edits: &[Edit]) -> Result<Self, FixObstacle> {
        Self::of(root, repository_of(root).unwrap_or(root), tool, edits)
    }

    /// Reads the root module at `root`, and its local modules within `top`. It writes nothing.
    pub fn of(root: &Path, top: &Path, tool: Tool, edits: &[Edit]) -> Result<Self, FixObstacle> {
        let real =
            |dir: &Path| dir.canonicalize().map_err(|cause| FixObstacle::Io(format!("{}: {cause}", dir.display())));
        let (mut edited, mut blocks) =
            (Self { root: real(root)?, top: real(top)?, tool, files: BTreeMap::new() }, Vec::new());
        for Edit(kind) in edits {
            match kind {
                EditKind::Add(text) => blocks.push(text.as_str()),
                EditKind::Set(block, setting) => edited.set(block, setting)?,
                EditKind::Relabel(block, label) => edited.relabel(block, label)?,
            }
        }
        if !blocks.is_empty() {
            edited.add(&blocks.join("\n"));
        }
        edited.files.retain(|_, file| file.old.as_ref() != Some(&file.new));
        if edited.files.is_empty() && !edits.is_empty() { Err(FixObstacle::Pointless) } else { Ok(edited) }
    }

    /// Returns the root module's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns a folder's path from the top of the repository.
    pub fn name_of(&self, dir: &Path) -> String {
        dir.strip_prefix(&self.top).unwrap_or(dir).display().to_string()
    }

    /// Whether every edited file is within the root's folder.
    pub fn stays_in_the_root(&self) -> bool {
        self.files.keys().all(|path| path.starts_with(&self.root))
    }

    /// Returns where `patch -p1` can take the edits, as it refuses a path that climbs.
    pub fn place(&self) -> PatchPlace {
        if self.stays_in_the_root() { PatchPlace::Root } else { PatchPlace::Top }
    }

    /// Returns the edited files that are not the root module's own, and that another root may use too.
    pub fn shared_files(&self) -> Vec<PathBuf> {
        self.files.keys().filter(|path| path.parent() != Some(&self.root)).cloned().collect()
    }

    /// Returns the root at `dir` as it would be with the edits.
    pub fn folder(&self, dir: &Path) -> Folder {
        let files = self.files.iter().map(|(path, file)| (path.clone(), file.new.clone())).collect();
        Folder::Patched { dir: dir.to_owned(), files }
    }

    /// Writes the files. Use it only on a working copy.
    pub fn write(self) -> Result<Undo, FixObstacle> {
        let undo = Undo(self);
        for (path, file) in &undo.0.files {
            fs::write(path, &file.new).map_err(|cause| FixObstacle::Io(cause.to_string()))?;
        }
        Ok(undo)
    }

    /// The path with its links resolved, and the text so far, of each of a module's files.
    fn texts(&self, module: &Path) -> Vec<(PathBuf, String)> {
        let read = |path: PathBuf| {
            let path = path.canonicalize().ok().filter(|path| path.starts_with(&self.top))?;
            let text = self.files.get(&path).map(|file| file.new.clone()).or_else(|| fs::read_to_string(&path).ok())?;
            Some((path, text))
        };
        primary_files(module, self.tool).into_iter().filter_map(read).collect()
    }

    /// The folder of the module that a block is in, and the block's address within that.
    fn locate<'b>(&self, block: &'b str) -> Result<(PathBuf, Vec<&'b str>), FixObstacle> {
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
        let module = module.canonicalize().ok().filter(|module| module.starts_with(&self.top)).ok_or_else(outside)?;
        Ok((module, parts))
    }

    fn store(&mut self, path: PathBuf, old: String, new: String) {
        self.files.entry(path).or_insert(EditedFile { old: Some(old), new: String::new() }).new = new;
    }

    fn not_found(&self, block: &str) -> FixObstacle {
        if self.is_a_unit() {
            FixObstacle::Outside(block.to_owned())
        } else {
            FixObstacle::NotEditable(block.to_owned())
        }
    }

    fn relabel(&mut self, block: &str, label: &str) -> Result<(), FixObstacle> {
        let (module, parts) = self.locate(block)?;
        let ([resource_type, name], mut is_found) =
            (<[&str; 2]>::try_from(parts).map_err(|_| self.not_found(block))?, false);
        for (path, old) in self.texts(&module).into_iter().filter(|(path, _)| !is_json(path)) {
            let text = old.trim_start_matches(BYTE_ORDER_MARK);
            let new = relabel::relabelled(text, resource_type, name, label).ok_or_else(|| self.not_found(block))?;
            is_found |= new != text;
            let new = format!("{}{new}", &old[..old.len() - text.len()]);
            self.store(path, old, new);
        }
        if is_found { Ok(()) } else { Err(self.not_found(block)) }
    }

    fn set(&mut self, block: &str, setting: &ArgumentEdit) -> Result<(), FixObstacle> {
        let (module, mut parts) = self.locate(block)?;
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
            self.store(path, old, new);
            return Ok(());
        }
        Err(self.not_found(block))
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
        self.files.insert(self.root.join(name), EditedFile { old: None, new: blocks.replace('\n', end) });
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        for (path, file) in &self.0.files {
            // It fails only if the working copy has gone.
            file.old.as_ref().map_or_else(|| fs::remove_file(path), |old| fs::write(path, old)).ok();
        }
    }
}
