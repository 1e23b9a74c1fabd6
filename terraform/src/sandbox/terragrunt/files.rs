//! Copies what a unit reads, and guards every file there that Terragrunt could read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::{Caveat, InconclusiveReason, ReasonKind, Secrets};

use super::guard::{self, Guarded};
use super::unknowns::Unknowns;
use crate::error::{FolderError, unreadable, unwritable};
use crate::files::boundary::repository_of;
use crate::files::names::{UNIT_FILE, UNIT_JSON_FILE, is_hcl};
use crate::hcl::{FunctionCall, HclDocument, quoted};
use crate::sandbox::backend::BackendSettings;
use crate::sandbox::{Inputs, replace_file, secrets};
use crate::source::mirror::FileMirror;
use crate::source::origin::FileEntry;
use crate::terragrunt::{PathKind, named_paths};

/// Each side of a change copies this much up to three times.
const MAX_ENTRIES_AROUND: usize = 10_000;
const MAX_BYTES_AROUND: u64 = 64 << 20;

type Documents = Vec<(PathBuf, Result<HclDocument, FolderError>)>;

#[derive(Clone, Copy, PartialEq)]
enum Following {
    /// What a file's strings name is copied too.
    Names,
    Nothing,
}

pub(super) struct UnitFiles<'a> {
    unit: &'a Path,
    inputs: &'a Inputs,
    guarded: BTreeSet<PathBuf>,
    pub(super) caveats: Vec<Caveat>,
    pub(super) doubts: Vec<InconclusiveReason>,
    /// The variables of the environment that Terragrunt may have.
    pub(super) environment: Vec<String>,
    pub(super) unknowns: Unknowns,
    /// The strings that are spelt out among its inputs.
    pub(super) secrets: Secrets,
    pub(super) backend: BackendSettings,
    /// The content of each file that the real value of a guess could pick.
    pub(super) candidates: BTreeMap<PathBuf, Vec<u8>>,
}

impl<'a> UnitFiles<'a> {
    pub(super) fn of(unit: &'a Path, inputs: &'a Inputs) -> Self {
        Self {
            unit,
            inputs,
            guarded: BTreeSet::new(),
            caveats: Vec::new(),
            doubts: Vec::new(),
            environment: Vec::new(),
            unknowns: Unknowns::default(),
            secrets: Secrets::default(),
            backend: BackendSettings::default(),
            candidates: BTreeMap::new(),
        }
    }

    /// Copies all that is around the unit, unless that is too much. Then it has only what its strings name.
    pub(super) async fn copy(&mut self, mirror: &mut FileMirror) -> Result<(), FolderError> {
        let (mut named, mut documents) = (BTreeSet::from([self.unit.join(UNIT_FILE)]), Vec::new());
        self.read(mirror, &mut named, &mut documents, Following::Names).await?;
        let surely_read = documents.len();
        self.unknowns = Unknowns::of(
            &documents.iter().flat_map(|(_, document)| document).collect::<Vec<_>>(),
            self.inputs.allow_exec,
        );
        for document in documents.iter().flat_map(|(_, document)| document) {
            for input in document.inside("inputs").filter_map(|input| document.bracketed(input)) {
                secrets::add_suspects(&mut self.secrets, &input);
            }
        }
        self.caveats.extend(mirror.caveats());
        if self.unknowns.picks_files {
            let documents = documents.iter().flat_map(|(_, document)| document);
            let endings: Vec<&String> =
                documents.flat_map(|it| &it.outline.computed_files).map(|(_, ending)| ending).collect();
            let could_be_picked = |file: &&PathBuf| {
                !file.ends_with(UNIT_FILE) && endings.iter().any(|it| file.to_string_lossy().ends_with(*it))
            };
            for file in mirror.files().filter(could_be_picked) {
                self.candidates.insert(file.clone(), fs::read(mirror.copy_of(file)).map_err(unreadable(file))?);
            }
        }
        let highest = || {
            named.iter().filter(|file| is_hcl(file) && self.guarded.contains(*file)).filter_map(|file| file.parent())
        };
        let highest = highest().filter(|dir| self.unit.starts_with(dir)).min().unwrap_or(self.unit);
        let around = repository_of(self.unit).unwrap_or(highest).to_owned();
        if mirror.is_within(&around, MAX_ENTRIES_AROUND, MAX_BYTES_AROUND) {
            mirror.include(&around).await?;
        } else if let Some(place) = documents.iter().flat_map(|(_, document)| document).find_map(forgiving_read) {
            self.doubts.push(ReasonKind::FilesUnavailable.because(format!(
                "{place} looks for files that may not have been copied, as {} has too many to copy, or links that leave it; \
                 race the unit's plan",
                around.display()
            )));
        }
        self.read(mirror, &mut named, &mut documents, Following::Nothing).await?;
        self.write(mirror, &named, documents, surely_read)
    }

    /// For what has come into the mirror since.
    pub(super) async fn guard_the_rest(&mut self, mirror: &mut FileMirror) -> Result<(), FolderError> {
        let (mut named, mut documents) = Default::default();
        self.read(mirror, &mut named, &mut documents, Following::Nothing).await?;
        self.write(mirror, &named, documents, 0)
    }

    async fn read(
        &mut self,
        mirror: &mut FileMirror,
        named: &mut BTreeSet<PathBuf>,
        documents: &mut Documents,
        following: Following,
    ) -> Result<(), FolderError> {
        loop {
            let is_new = |file: &&PathBuf| is_hcl(file) && !self.guarded.contains(*file);
            let is_another_unit = |file: &&PathBuf| file.ends_with(UNIT_FILE) && !named.contains(*file);
            let next: Vec<PathBuf> = mirror.files().filter(is_new).filter(|it| !is_another_unit(it)).cloned().collect();
            if next.is_empty() {
                return Ok(());
            }
            for file in next {
                let document = HclDocument::read(&mirror.copy_of(&file), &file);
                let paths = match &document {
                    Ok(document) if following == Following::Names => named_paths(document, self.unit, mirror.origin()),
                    _ => BTreeMap::new(),
                };
                for (path, reach) in paths {
                    let entry = mirror.origin().entry(&path);
                    // Each string is tried from every folder above, so a folder outside is most likely a wrong guess.
                    if matches!(entry, Ok(Some(FileEntry::Dir))) && !mirror.may_copy(&path) {
                        continue;
                    }
                    if entry.is_ok_and(|entry| {
                        reach == PathKind::FileOrFolder || !matches!(entry, None | Some(FileEntry::Dir))
                    }) {
                        mirror.include(&path).await?;
                        named.insert(path);
                    }
                }
                self.guarded.insert(file.clone());
                documents.push((file, document));
            }
        }
    }

    /// A file that is `named` is surely read, and so is refused if it must be. Another is made to fail if it is read.
    /// The first `with_caveats` of the documents are likely to be read.
    fn write(
        &mut self,
        mirror: &FileMirror,
        named: &BTreeSet<PathBuf>,
        documents: Documents,
        with_caveats: usize,
    ) -> Result<(), FolderError> {
        // Nothing is written until all is read, as one file may be a link to another.
        let mut texts = Vec::new();
        for (index, (file, document)) in documents.into_iter().enumerate() {
            let text = match self.guarded(document, mirror) {
                Ok(Guarded { text, caveats, environment, backend }) => {
                    if index < with_caveats {
                        self.caveats.extend(caveats);
                        self.backend.extend(backend);
                    }
                    self.environment.extend(environment);
                    text
                }
                Err(error) if named.contains(&file) => return Err(error),
                Err(_) if fs::read_to_string(mirror.copy_of(&file)).is_ok_and(|it| !guard::may_need_guarding(&it)) => {
                    continue;
                }
                Err(error) => format!("locals {{\n  refused = tobool({})\n}}\n", quoted(&error.to_string())),
            };
            texts.push((file, text));
        }
        // A dependency needs only to be there.
        let others = mirror.files().filter(|file| is_hcl(file) && !self.guarded.contains(*file));
        texts.extend(others.map(|file| (file.clone(), String::new())));
        for (file, text) in texts {
            replace_file(&mirror.copy_of(&file), &text)?;
            self.guarded.insert(file);
        }
        let in_json = mirror.files().filter(|file| file.ends_with(UNIT_JSON_FILE)).map(|file| mirror.copy_of(file));
        for copy in in_json.collect::<Vec<_>>() {
            fs::remove_file(&copy).map_err(unwritable(&copy))?;
        }
        Ok(())
    }

    fn guarded(&self, document: Result<HclDocument, FolderError>, mirror: &FileMirror) -> Result<Guarded, FolderError> {
        let root: PathBuf = mirror.copy_of(Path::new("")).components().collect();
        guard::guard(document?, &mirror.copy_of(self.unit), &root, self.inputs, &self.unknowns)
    }
}

/// The place of a call that takes a missing file for no error.
fn forgiving_read(document: &HclDocument) -> Option<String> {
    let calls = &document.outline.calls;
    let reads = |call: &FunctionCall| {
        call.name.contains("file") || call.name.starts_with("read_") || call.name.starts_with("find_")
    };
    let found = calls.iter().find(|call| match call.name.as_str() {
        "fileset" | "fileexists" => true,
        "try" | "can" => calls.iter().any(|inner| call.extent.contains(&inner.extent.start) && reads(inner)),
        _ => false,
    });
    found.map(|call| format!("{}:{}", document.original.display(), call.line))
}
