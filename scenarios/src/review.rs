//! `.applyrace.yaml`: how `review` is to run each root of a repository.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;

use crate::format::ChangeKeys;
use crate::load::or_empty;
use crate::node::{Dialect, YamlNode};
use crate::read::{Completeness, check_format, drop_anchors};
use crate::source::{FileSource, may_read, outside_the_repository};
use crate::{Error, Place, typed};

/// What `review` decides itself.
const NOT_FOR_A_ROOT: [&str; 6] = ["before", "against", "destroy", "plan", "graph", "root"];

#[derive(Clone, Copy)]
enum MissingFolder {
    IsAnError,
    IsLeftOut,
}

/// The settings of `review`. Every path is relative to the top of the repository.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewSettings {
    /// The format of the file. Default: 1.
    pub format: Option<u64>,
    /// Keys for every root.
    pub defaults: ChangeKeys,
    /// Keys for each root, by its path, laid over `defaults`. With `after` for the path, the entry may have any name,
    /// so that one folder can have several.
    pub roots: IndexMap<String, ChangeKeys>,
    /// Patterns, as in `.gitignore`, for what is no root. A change there counts only for a root that calls or names it.
    pub ignore: Vec<String>,
}

impl ReviewSettings {
    /// Where they may be, at the top of a repository. The first is the usual name.
    pub const FILES: [&str; 2] = [".applyrace.yaml", ".applyrace.yml"];

    /// Their JSON Schema, for editors.
    pub fn json_schema() -> serde_json::Value {
        let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>().to_value();
        if let Some(keys) = schema["definitions"]["ChangeKeys"]["properties"].as_object_mut() {
            keys.retain(|key, _| !NOT_FOR_A_ROOT.contains(&key.as_str()));
        }
        schema["patternProperties"] = serde_json::json!({"^x-": true});
        schema
    }

    /// Reads `file`, for the repository at `top`. Each root then has its `after`, its defaults, and absolute paths.
    pub fn read(file: &Path, top: &Path) -> Result<Self, Error> {
        let source = FileSource::Disk(file.to_owned());
        Self::parse(&source.read(&source.place())?, &source.place(), top, MissingFolder::IsAnError)
    }

    /// Reads the copy of an earlier commit's file. A root that has gone since is left out. A file that cannot be read has
    /// never judged anything, and counts as none.
    pub fn read_earlier(copy: &Path, top: &Path) -> Self {
        let (text, place) = (std::fs::read(copy).unwrap_or_default(), Place::file(Self::FILES[0]));
        Self::parse(&encoding_rs::UTF_8.decode(&text).0, &place, top, MissingFolder::IsLeftOut).unwrap_or_default()
    }

    fn parse(text: &str, place: &Place, top: &Path, missing_folder: MissingFolder) -> Result<Self, Error> {
        let documents = YamlNode::parse(text, place, Dialect::Scenario)?;
        let mut documents = documents.into_iter().filter(|document| !document.is_null());
        let Some(mut tree) = documents.next() else { return Ok(Self::default()) };
        if let Some(second) = documents.next() {
            return Err(second
                .place
                .error("the settings are one YAML document, and a second starts here", "join them"));
        }
        check_format(&tree, Completeness::Part)?;
        drop_anchors(&mut tree);
        if let Some(top) = tree.map_mut() {
            top.retain(|_, node| !node.is_null());
        }
        let roots = tree.take("roots");
        let mut settings: Self = typed::read(&tree)?;
        let defaults = or_empty(tree.get("defaults").cloned().unwrap_or_default());
        refuse_keys(&defaults, &["after"])?;
        settings.defaults = settings.defaults.seen_from(top);
        if let Some(roots) = roots.as_ref().filter(|roots| !roots.to_value().is_object()) {
            return Err(roots.place.error("`roots` is not a map", "write each root as `PATH: {KEY: VALUE}`"));
        }
        for (name, own) in roots.iter().flat_map(YamlNode::entries) {
            let mut node = defaults.clone();
            node.merge(or_empty(own.clone()));
            refuse_keys(&node, &[])?;
            let mut keys: ChangeKeys = typed::read(&node)?;
            let name = if keys.after.is_some() { name.clone() } else { tidy(name) };
            let dir = top.join(keys.after.take().unwrap_or_else(|| name.clone().into()));
            let missing = || {
                own.place.error(
                    format!("there is no folder {}", dir.display()),
                    "give its path from the top of the repository, or remove the entry",
                )
            };
            let after = dir.canonicalize().ok().filter(|dir| dir.is_dir());
            match missing_folder {
                _ if after.is_some() && may_read(&dir) => {}
                // What the working tree has done to one folder must not cost the other roots their settings.
                MissingFolder::IsLeftOut => continue,
                MissingFolder::IsAnError if after.is_none() => return Err(missing()),
                MissingFolder::IsAnError => return Err(outside_the_repository(&dir, &own.place)),
            }
            settings.roots.insert(name, ChangeKeys { after, ..keys.seen_from(top) });
        }
        Ok(settings)
    }
}

/// `./live/prod/` is `live/prod`.
fn tidy(path: &str) -> String {
    let parts: PathBuf = Path::new(path).iter().filter(|part| *part != ".").collect();
    if parts.as_os_str().is_empty() { ".".to_owned() } else { parts.to_string_lossy().into_owned() }
}

fn refuse_keys(keys: &YamlNode, others: &[&str]) -> Result<(), Error> {
    match keys.entries().find(|(key, _)| NOT_FOR_A_ROOT.iter().chain(others).any(|it| it == key)) {
        Some((key, node)) => Err(node.place.error(format!("`{key}` has no meaning here"), "remove it")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<ReviewSettings, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        ReviewSettings::read(file.path(), Path::new(env!("CARGO_MANIFEST_DIR"))).map_err(|error| error.to_string())
    }

    #[test]
    fn a_root_has_the_defaults_under_its_own_keys() {
        let text = "\u{feff}defaults: {setup: a, varFiles: [b]}\r\nroots:\r\n  ./src/:\r\n  other: {after: src, varFiles: [c]}\r\n";
        let roots = read(text).unwrap().roots;
        assert_eq!(roots.keys().collect::<Vec<_>>(), ["src", "other"]);
        assert_eq!(roots["src"].after, roots["other"].after);
        assert!(
            roots["src"].var_files[0].ends_with("scenarios/b") && roots["other"].var_files[0].ends_with("scenarios/c")
        );
        assert!(roots["other"].setup.is_some());
        assert!(read("# nothing yet\n").unwrap().roots.is_empty());
    }

    #[test]
    fn a_mistake_is_shown_with_its_line() {
        for (text, words) in [
            ("roots:\n  src: {varFile: [a]}", "`varFiles`"),
            ("roots:\n  nowhere: {}", "no folder"),
            ("roots:\n  src: {against: main}", "no meaning"),
            ("defaults:\n  allowExec: true", "unknown key"),
            ("\nroots: [src]", "not a map"),
            ("\nformat: 2", "upgrade"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(":2: ") && error.contains(words), "{error}");
        }
    }
}
