//! One module's files, as the tool will read them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::Tool;
use serde_json::{Value, json};

use super::policy::{self, UnsafePart};
use super::provisioners::LocalCommands;
use super::{additions, replace_file, stubs};
use crate::error::{FolderError, unreadable, unwritable};
use crate::files::encryption::is_encrypted;
use crate::files::names::{FileName, is_configuration, is_variables_file};
use crate::hcl::{HclDocument, Item, Splice};
use crate::source::provider::ProviderSource;

/// This name sorts after any override file that a user would write.
const OVERRIDE_FILE: &str = "~applyrace_override.tf.json";

const OWN_FILES: [&str; 4] = [OVERRIDE_FILE, additions::FILE, additions::OVERRIDE_FILE, stubs::ALIASES_FILE];

/// An encrypted file gets this ending, under which the tool does not read it.
const SET_ASIDE: &str = "encrypted";

pub(super) struct ModuleFiles {
    /// Such as `module.a.`, and empty for the root.
    pub(super) prefix: String,
    /// In the order of merging: override files come last.
    pub(super) documents: Vec<HclDocument>,
    /// `.tofu` files that Terraform does not read.
    pub(super) unread: Vec<PathBuf>,
    /// The names of its module calls whose remote source is replaced by a folder.
    pub(super) supplied_calls: Vec<String>,
    /// The names of the supplied calls whose folder holds a stub.
    pub(super) stub_calls: Vec<String>,
    /// The content of our own override file, or null.
    pub(super) overrides: Value,
    /// The copy.
    pub(super) dir: PathBuf,
    pub(super) commands: LocalCommands,
    /// The copies of its files that are encrypted. The tool does not get to see them.
    pub(super) encrypted: Vec<PathBuf>,
    tool: Tool,
}

/// A block that makes the tool start a provider.
pub(super) struct ProviderUse<'a> {
    /// Such as `data.external.token`, without the module's prefix.
    pub(super) address: String,
    /// Such as `data`.
    pub(super) block: &'a str,
    /// Such as `external`.
    pub(super) kind: &'a str,
    pub(super) local_name: &'a str,
    pub(super) body: &'a Item,
    pub(super) document: &'a HclDocument,
}

impl ModuleFiles {
    /// Files that `tool` ignores are removed, so that not even a binary of the other tool reads them.
    pub(super) fn read(
        dir: &Path,
        original: &Path,
        prefix: &str,
        tool: Tool,
        commands: LocalCommands,
    ) -> Result<Self, FolderError> {
        let (documents, unread, supplied_calls, stub_calls, overrides, encrypted) = Default::default();
        let (prefix, dir) = (prefix.to_owned(), dir.to_owned());
        let mut module = Self {
            prefix,
            documents,
            unread,
            supplied_calls,
            stub_calls,
            overrides,
            dir: dir.clone(),
            commands,
            encrypted,
            tool,
        };
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(dir).map_err(unreadable(original))? {
            let path = entry.map_err(unreadable(original))?.path();
            let is_read =
                is_configuration(&path) || is_variables_file(&path.file_name().unwrap_or_default().to_string_lossy());
            if is_read && is_encrypted(&path) {
                let aside = path.with_added_extension(SET_ASIDE);
                fs::rename(&path, &aside).map_err(unwritable(&path))?;
                module.encrypted.push(aside);
            } else if let Some(name) = FileName::of(&path)
                && !path.is_dir()
            {
                files.insert(path, name);
            }
        }
        let mut overrides = Vec::new();
        for (path, name) in &files {
            let known_as = original.join(path.file_name().unwrap_or_default());
            // What is in it would be lost, and so never be raced.
            if OWN_FILES.iter().any(|own| path.ends_with(own)) {
                let reason = format!("applyrace adds a file of its own called {}", known_as.display());
                policy::enforce(original, &[UnsafePart { reason, way_out: "give yours another name" }])?;
            }
            if !name.is_read_by(tool, files.values()) {
                module.unread.extend((tool == Tool::Terraform).then_some(known_as));
                fs::remove_file(path).map_err(unwritable(path))?;
            } else {
                let group = if name.is_override() { &mut overrides } else { &mut module.documents };
                group.push(HclDocument::read(path, &known_as)?);
            }
        }
        module.documents.append(&mut overrides);
        Ok(module)
    }

    /// Leads a module call to a folder.
    pub(super) fn supply(&mut self, call: &str, source: &str) {
        self.overrides["module"][call] = json!({"source": source});
        self.supplied_calls.push(call.to_owned());
    }

    pub(super) fn write_overrides(&self) -> Result<(), FolderError> {
        if self.overrides.is_null() {
            Ok(())
        } else {
            replace_file(&self.dir.join(OVERRIDE_FILE), &self.overrides.to_string())
        }
    }

    /// Gives each splice to the file whose copy it names.
    pub(super) fn add_splices(&mut self, splices: Vec<(PathBuf, Splice)>) {
        for (copy, splice) in splices {
            for it in self.documents.iter_mut().filter(|it| it.copy == copy) {
                it.splices.push(splice.clone());
            }
        }
    }

    /// The entries of `required_providers`, by local name.
    pub(super) fn requirements(&self) -> BTreeMap<&str, (&HclDocument, &Item)> {
        let blocks = self.inside("terraform").filter(|(_, item)| item.name == "required_providers");
        blocks
            .flat_map(|(document, block)| block.children.iter().map(move |entry| (&*entry.name, (document, entry))))
            .collect()
    }

    /// The provider that `local_name` stands for here.
    pub(super) fn source(&self, local_name: &str) -> ProviderSource {
        let requirements = self.requirements();
        let declared = requirements.get(local_name).and_then(|(_, entry)| entry.child("source"));
        ProviderSource::parse(declared.map_or(local_name, Item::text), self.tool)
    }

    /// The source and the version constraint of each module call, where those are constants.
    pub(super) fn calls(&self) -> BTreeMap<&str, (&str, Option<&str>)> {
        let mut calls: BTreeMap<&str, (Option<&Item>, Option<&Item>)> = BTreeMap::new();
        for (_, call) in self.inside("module") {
            let (source, version) = calls.entry(&call.name).or_default();
            (*source, *version) = (call.child("source").or(*source), call.child("version").or(*version));
        }
        let constant = |(name, (source, version)): (_, (Option<_>, Option<_>))| {
            Some((name, (Item::literal(source?)?, version.map(Item::literal).map_or(Some(None), |it| it.map(Some))?)))
        };
        calls.into_iter().filter_map(constant).collect()
    }

    /// Every version constraint, with the local name that it is for.
    pub(super) fn constraints(&self) -> Vec<(&str, &str)> {
        let entries = self.requirements().into_values().chain(self.inside("provider"));
        entries
            .filter_map(|(_, entry)| Some((&*entry.name, entry.child("version").unwrap_or(entry).literal()?)))
            .collect()
    }

    /// [`HclDocument::inside`], for all the files.
    pub(super) fn inside(&self, name: &str) -> impl Iterator<Item = (&HclDocument, &Item)> {
        self.documents.iter().flat_map(move |document| document.inside(name).map(move |item| (document, item)))
    }

    pub(super) fn uses(&self) -> Vec<ProviderUse<'_>> {
        let mut uses = Vec::new();
        for document in &self.documents {
            for block in &document.outline.items {
                uses.extend(uses_in(block, document));
            }
        }
        for (local_name, (document, body)) in self.requirements() {
            let address = format!("required_providers.{local_name}");
            uses.push(ProviderUse { address, block: "required_providers", kind: "", local_name, body, document });
        }
        uses
    }
}

pub(super) fn uses_in<'a>(block: &'a Item, document: &'a HclDocument) -> Vec<ProviderUse<'a>> {
    let new = |address, kind, default_name, body: &'a Item| {
        let local_name = first_word(body.child("provider").map_or(default_name, Item::text));
        ProviderUse { address, block: &block.name, kind, local_name, body, document }
    };
    let labels = block.children.iter();
    match block.name.as_str() {
        "provider" => labels.map(|body| new(format!("provider.{}", body.name), "", &body.name, body)).collect(),
        "removed" => vec![new(block.child("from").map_or("removed", Item::text).into(), "", "terraform", block)],
        name @ ("resource" | "data" | "ephemeral" | "action") => {
            let prefix = if name == "resource" { String::new() } else { format!("{name}.") };
            labels
                .flat_map(|kind| kind.children.iter().map(move |body| (kind.name.as_str(), body)))
                .map(|(kind, body)| {
                    new(format!("{prefix}{kind}.{}", body.name), kind, applyrace_model::providers::name_in(kind), body)
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The `kubernetes` of `kubernetes.east`, with or without an interpolation around it.
fn first_word(reference: &str) -> &str {
    let mut words = reference.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    words.find(|word| !word.is_empty()).unwrap_or_default()
}
