//! The files that provider blocks open, such as a key or a profile. The sandbox takes those settings out of its copy.

use super::module::ModuleFiles;
use crate::hcl::Item;

/// The words by which a setting's name says that it leads to a file.
const WORDS: [&str; 4] = ["file", "files", "path", "credentials"];

/// One file that a provider may open.
#[derive(Debug)]
pub(crate) enum ProviderFile {
    /// Its name, in lower case.
    Named(String),
    /// An expression gives its path.
    Computed,
}

impl ProviderFile {
    /// Whether it may be the file with this name, in lower case.
    pub(crate) fn may_be(&self, name: &str) -> bool {
        match self {
            Self::Named(own) => own == name,
            Self::Computed => true,
        }
    }
}

pub(super) fn all(module: &ModuleFiles) -> Vec<ProviderFile> {
    let (mut files, mut waiting) = (Vec::new(), Vec::<&Item>::new());
    waiting.extend(module.inside("provider").flat_map(|(_, provider)| &provider.children));
    while let Some(setting) = waiting.pop() {
        waiting.extend(&setting.children);
        let is_a_path = setting.name.split('_').any(|word| WORDS.contains(&word)) || setting.text().contains("file(");
        match setting.literal() {
            Some(path) if is_a_path => {
                files.push(ProviderFile::Named(path.rsplit('/').next().unwrap_or(path).to_lowercase()));
            }
            None if is_a_path => files.push(ProviderFile::Computed),
            _ => {}
        }
    }
    files
}
