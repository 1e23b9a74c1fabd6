//! What one folder's configuration files say of other files. Nothing is evaluated.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::Repository;
use crate::files::names::{is_configuration, is_variables_file};
use crate::files::paths::is_local;
use crate::hcl::{Fragment, HclDocument, Item, paths};

#[derive(Default)]
pub(super) struct FolderReferences {
    /// The sources of its local module calls, by name.
    pub(super) calls: BTreeMap<String, String>,
    /// The sources of the calls in the files that the change leaves alone.
    pub(super) unchanged_sources: Vec<String>,
    /// The relative paths that its strings could be, but those.
    pub(super) paths: BTreeSet<String>,
    /// The file and the line of each block, by its address.
    pub(super) blocks: BTreeMap<String, (PathBuf, usize)>,
    pub(super) variables: BTreeSet<String>,
    pub(super) names_markdown: bool,
    pub(super) has_backend: bool,
    pub(super) has_provider: bool,
}

impl FolderReferences {
    pub(super) fn read(dir: &Path, repository: &Repository) -> Self {
        let mut folder = Self::default();
        for file in fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if is_configuration(&file) || file.file_name().and_then(|it| it.to_str()).is_some_and(is_variables_file) {
                folder.add(&file, repository);
            }
        }
        folder
    }

    pub(super) fn add(&mut self, file: &Path, repository: &Repository) {
        if !repository.boundary.admits(file) {
            return;
        }
        let Ok(document) = HclDocument::read(file, file) else {
            // The run of a root reports the file, so it is enough not to miss what the file leads to.
            let text = repository.text_of(file);
            for piece in text.split('"') {
                self.add_paths(&Fragment::Closed(piece.replace("${path.module}", "")));
            }
            return;
        };
        let mut declare =
            |address: String, item: &Item| self.blocks.insert(address, (file.into(), item.line.unwrap_or(1)));
        for (block, prefix) in [("resource", ""), ("data", "data.")] {
            for (kind, body) in document.inside(block).flat_map(|kind| kind.children.iter().map(move |it| (kind, it))) {
                declare(format!("{prefix}{}.{}", kind.name, body.name), body);
            }
        }
        self.variables.extend(document.inside("variable").map(|variable| variable.name.clone()));
        let mut sources = Vec::new();
        for call in document.inside("module") {
            declare(format!("module.{}", call.name), call);
            let source = call.child("source").and_then(Item::literal);
            if let Some(source) = source.filter(|it| is_local(it) || *it == "..") {
                self.calls.insert(call.name.clone(), source.to_owned());
                sources.push(source);
            }
        }
        if !sources.is_empty() && repository.changes_at(file).is_empty() {
            self.unchanged_sources.extend(sources.iter().map(|source| source.to_string()));
        }
        self.has_backend |= document.inside("terraform").any(|item| item.name == "backend" || item.name == "cloud");
        self.has_provider |= document.inside("provider").next().is_some();
        let is_a_source = |it: &&Fragment| matches!(it, Fragment::Closed(text) if sources.contains(&text.as_str()));
        for fragment in document.outline.fragments.iter().filter(|it| !is_a_source(it)) {
            self.add_paths(fragment);
        }
    }

    fn add_paths(&mut self, fragment: &Fragment) {
        self.names_markdown |=
            matches!(fragment, Fragment::Closed(text) if text.ends_with(".md") && !text.contains("://"));
        let paths = paths::paths(fragment).into_iter().filter(|path| path.contains('/') || path.starts_with('.'));
        let paths = paths.map(|path| path.trim_start_matches('/')).filter(|path| !matches!(*path, "." | "./"));
        self.paths.extend(paths.map(str::to_owned));
    }
}
