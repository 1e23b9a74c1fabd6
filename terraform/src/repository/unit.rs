//! What a Terragrunt unit's files say of other files. Only strings are put together, and no function is called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Repository;
use super::roots::within;
use crate::files::names::{UNIT_FILE, is_hcl};
use crate::hcl::{Fragment, HclDocument, Item};
use crate::source::origin::FileOrigin;
use crate::terragrunt::{PathKind, is_remote, named_paths, paths_named_by};

/// How deep locals that refer to other locals are followed.
const MAX_DEPTH: usize = 8;
const MAX_SOURCE_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct UnitReferences {
    /// What its `source` could be.
    pub(super) sources: BTreeSet<PathBuf>,
    /// Whether the unit's strings do not say where its `source` is, or cannot be read, so it could be any module.
    pub(super) has_unknown_source: bool,
    /// What its other strings could name, but for its state and its dependencies.
    pub(super) paths: BTreeMap<PathBuf, PathKind>,
    /// The folders in which it reads a file whose name is computed, each with that file's extension.
    pub(super) computed_files: BTreeSet<(PathBuf, String)>,
    /// The ends of paths whose start is computed.
    pub(super) endings: BTreeSet<String>,
}

/// Whether a folder's Terragrunt file is one to run, whatever includes it.
pub(super) fn stands_alone(dir: &Path) -> bool {
    let has_source = |it: &HclDocument| it.inside("terraform").any(|item| item.name == "source");
    let document = HclDocument::read(&dir.join(UNIT_FILE), &dir.join(UNIT_FILE));
    document.is_ok_and(|it| has_source(&it) || it.outline.items.iter().any(|item| item.name == "include"))
}

impl UnitReferences {
    pub(super) fn read(dir: &Path, repository: &Repository) -> Self {
        let mut unit = Self::default();
        let documents = unit.documents(dir, repository);
        let locals: Vec<(&Item, &str)> = documents
            .iter()
            .flat_map(|it| {
                it.inside("locals").filter_map(move |local| Some((local, it.source(local.expression.as_ref()?))))
            })
            .collect();
        let mut only_for_the_source = BTreeSet::new();
        // Terragrunt includes no file that has an include itself, so the source of such a one is another unit's.
        let is_included = |it: &HclDocument| it.outline.items.iter().all(|item| item.name != "include");
        for document in documents.iter().filter(|it| it.original == dir.join(UNIT_FILE) || is_included(it)) {
            for item in document.inside("terraform").filter(|item| item.name == "source") {
                let Some(source) = document.bracketed(item) else { continue };
                let (text, filled_in) = with_locals(source, &locals);
                let text = with_own_name(text, dir);
                let uses = |name: &&str| {
                    documents.iter().map(|it| it.text().matches(&format!(".{name}")).count()).sum::<usize>()
                };
                only_for_the_source.extend(filled_in.into_iter().filter(|name| uses(name) == 1));
                match document.with_text(format!("source = {text}\n")) {
                    Ok(source) => unit.add_source(&source, item, dir, repository),
                    Err(_) => unit.has_unknown_source = true,
                }
            }
        }
        for document in &documents {
            let mut left_out: Vec<&Item> = document.inside("terraform").filter(|item| item.name == "source").collect();
            left_out.extend(
                document.outline.items.iter().filter(|it| it.name == "remote_state" || it.name == "dependencies"),
            );
            left_out.extend(document.inside("dependency").flat_map(|dependency| dependency.named("config_path")));
            left_out.extend(document.inside("locals").filter(|local| only_for_the_source.contains(&*local.name)));
            let rest = document.without(&left_out).and_then(|text| document.with_text(text));
            unit.add(rest.as_ref().unwrap_or(document), dir);
        }
        unit
    }

    /// The unit's file, those that it names, and so on.
    fn documents(&mut self, dir: &Path, repository: &Repository) -> Vec<HclDocument> {
        let is_hcl = |file: &Path| is_hcl(file) && file.is_file();
        let (mut waiting, mut read, mut documents) = (vec![dir.join(UNIT_FILE)], BTreeSet::new(), Vec::new());
        while let Some(file) = waiting.pop() {
            if !repository.boundary.admits(&file) || !read.insert(file.clone()) {
                continue;
            }
            let document = HclDocument::read(&file, &file);
            self.has_unknown_source |= document.is_err();
            let Ok(document) = document else { continue };
            for (path, reach) in named_paths(&document, dir, &FileOrigin::Disk) {
                if reach == PathKind::FileOrFolder && !dir.starts_with(&path) {
                    waiting.extend(
                        repository.files_in(&path).filter(|it| is_hcl(it) && !it.ends_with(UNIT_FILE)).cloned(),
                    );
                }
                waiting.extend(Some(path).filter(|path| is_hcl(path)));
            }
            documents.push(document);
        }
        documents
    }

    /// `source` is the `written` one with its locals.
    fn add_source(&mut self, source: &HclDocument, written: &Item, dir: &Path, repository: &Repository) {
        let is_computed = written.literal().is_none();
        let mut paths = named_paths(source, dir, &FileOrigin::Disk);
        // A folder above may be only the start of a computed path.
        paths.retain(|path, reach| *reach == PathKind::FileOrFolder && !(is_computed && dir.starts_with(path)));
        let has_modules = paths.keys().any(|path| within(&repository.modules, path).next().is_some());
        let is_an_address = |(Fragment::Closed(text) | Fragment::Open(text)): &Fragment| is_remote(text);
        self.has_unknown_source |= is_computed && !has_modules && !source.outline.fragments.iter().any(is_an_address);
        self.sources.extend(paths.into_keys());
    }

    fn add(&mut self, document: &HclDocument, dir: &Path) {
        let mut fragments = document.outline.fragments.clone();
        for (start, extension) in &document.outline.computed_files {
            let start = Fragment::Open(start.clone());
            if let Some(position) = fragments.iter().position(|fragment| *fragment == start) {
                fragments.swap_remove(position);
            }
            let folders =
                paths_named_by(&[start], document, dir, &FileOrigin::Disk).into_keys().filter(|path| path.is_dir());
            self.computed_files.extend(folders.map(|folder| (folder, extension.clone())));
        }
        let paths = paths_named_by(&fragments, document, dir, &FileOrigin::Disk);
        for fragment in &document.outline.fragments {
            let Fragment::Closed(text) = fragment else { continue };
            let ending = text.rsplit(['*', '?']).next().and_then(|it| it.rsplit("%s").next()).unwrap_or_default();
            let is_found = || paths.keys().any(|path| path.to_string_lossy().ends_with(ending) && path.exists());
            let is_open = ending.len() < text.len()
                || ending.starts_with(['.', '-', '_'])
                || ending.starts_with('/') && !is_found();
            if is_open && ending.rsplit_once('.').is_some_and(|(_, extension)| !extension.is_empty()) {
                self.endings.insert(ending.to_owned());
            }
        }
        for (path, reach) in paths {
            self.paths.entry(path).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
        }
    }
}

/// An expression with the locals that are plain strings filled in, and their names. It becomes a list, with every
/// other local that it may refer to.
fn with_locals<'a>(mut text: String, locals: &[(&'a Item, &str)]) -> (String, Vec<&'a str>) {
    let (mut filled_in, mut others) = (Vec::new(), Vec::new());
    for _ in 0..MAX_DEPTH {
        for (local, value) in locals {
            let is_unique = locals.iter().filter(|(other, _)| other.name == local.name).count() == 1;
            let mut references = text.match_indices("${").filter_map(|(at, _)| text[at..].split_inclusive('}').next());
            let is_of_it =
                |it: &&str| it.ends_with(&format!(".{}}}", local.name)) && it.contains("local") && !it.contains('(');
            let reference = if is_unique && text.len() < MAX_SOURCE_BYTES { references.find(is_of_it) } else { None };
            if let Some((reference, inner)) = reference.zip(value.strip_prefix('"').and_then(|it| it.strip_suffix('"')))
            {
                text = text.replace(reference, inner);
                filled_in.push(local.name.as_str());
            } else if others.iter().chain([&text.as_str()]).any(|it| it.contains(&format!(".{}", local.name)))
                && !others.contains(value)
            {
                others.push(*value);
            }
        }
    }
    // A folder that is looked for above is the start of the path that follows it.
    while let Some((before, rest)) = text.split_once("${find_in_parent_folders(\"")
        && let Some((name, after)) = rest.split_once("\")}")
    {
        text = format!("{before}/{name}{after}");
    }
    (
        format!("[{text}, {}]", others.iter().map(|value| format!("({value}\n)")).collect::<Vec<_>>().join(", ")),
        filled_in,
    )
}

/// Many repositories name each unit's folder after its module, and compute the source from that.
fn with_own_name(text: String, dir: &Path) -> String {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    let calls = [
        "${basename(get_terragrunt_dir())}",
        "${basename(get_original_terragrunt_dir())}",
        "${basename(path_relative_to_include())}",
    ];
    calls.iter().fold(text, |text, call| text.replace(call, &name))
}
