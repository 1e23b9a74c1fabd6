//! What takes the place of a module that cannot be had, and of another root's state.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_model::placeholder::Maker;
use applyrace_model::shape::Shape;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::module::ModuleFiles;
use super::replace_file;
use crate::analysis::{BlockKind, BlockTree};
use crate::error::{FolderError, unwritable};
use crate::files::names::STUBS_FOLDER;
use crate::files::paths::relative_source;
use crate::hcl;

/// The stub provider that answers for `terraform_remote_state`, so that no backend is opened.
pub(crate) const STATE_PROVIDER: &str = "applyrace.invalid/stubs/applyrace";
pub(super) const STATE_READER: &str = "terraform_remote_state";

pub(super) const ALIASES_FILE: &str = "applyrace_aliases.tf.json";
const CALL_SETTINGS: [&str; 6] = ["source", "version", "providers", "count", "for_each", "depends_on"];

/// A submodule that is not checked out is an empty folder. A source that is only misspelt has no such folder above it.
pub(super) fn is_in_an_empty_submodule(module: &Path) -> bool {
    let nearest = module.ancestors().find_map(|dir| fs::read_dir(dir).ok());
    nearest.is_some_and(|mut entries| entries.next().is_none())
}

/// How the tool comes by the module that calls a stub.
#[derive(Clone, Copy)]
pub(super) enum StubCaller {
    Local,
    Installed,
}

/// Leads a module call to a stub.
pub(super) fn replace_call(
    root: &Path,
    module: &mut ModuleFiles,
    call: &str,
    caller: StubCaller,
) -> Result<(), FolderError> {
    let dir = write_module(root, module, call)?;
    let source = match caller {
        // With an absolute source, a second call of the module would get a copy of the stub, made before its outputs.
        StubCaller::Local => relative_source(&module.dir, &dir),
        // A relative one may not leave a package.
        StubCaller::Installed => dir.to_string_lossy().into_owned(),
    };
    module.supply(call, &source);
    module.stub_calls.push(call.to_owned());
    Ok(())
}

/// Writes a module for the call `name` of `caller`, and returns its folder. Its one resource holds the source, the
/// version and the arguments, so a change to any of them is an operation.
fn write_module(root: &Path, caller: &ModuleFiles, name: &str) -> Result<PathBuf, FolderError> {
    let (mut variables, mut inputs, mut package) = (Map::new(), Map::new(), Sha256::new());
    let calls = caller.inside("module").filter(|(_, call)| call.name == name);
    for setting in calls.flat_map(|(_, call)| &call.children) {
        if ["source", "version"].contains(&setting.name.as_str()) {
            // A source may hold a password.
            package.update(setting.text());
        } else if !CALL_SETTINGS.contains(&setting.name.as_str()) {
            variables.insert(setting.name.clone(), json!({}));
            inputs.insert(setting.name.clone(), format!("${{var.{}}}", setting.name).into());
        }
    }
    let package: String = package.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    let mut module = json!({"resource": {"terraform_data": {"stub": {"input": [package, inputs]}}}});
    if !variables.is_empty() {
        module["variable"] = variables.into();
    }
    // A label can be any text, such as an absolute path. The tool refuses those, but it has not run yet.
    let is_plain = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let dir = root.join(STUBS_FOLDER).join(format!("call.{}{name}", caller.prefix).replace(|c| !is_plain(c), "_"));
    fs::create_dir_all(&dir).map_err(unwritable(&dir))?;
    replace_file(&dir.join("main.tf.json"), &module.to_string())?;
    Ok(dir)
}

/// Gives the stub module in `dir` an output for each that is `used`. With `waits`, each depends on all the inputs.
pub(super) fn write_outputs(dir: &Path, used: &Shape, maker: &Maker, waits: bool) -> Result<Value, FolderError> {
    let dependencies = if waits { "terraform_data.stub" } else { "" };
    let (mut text, mut values) = (String::new(), Map::new());
    for (name, shape) in used.fields.iter().filter(|(name, _)| hcl_edit::Ident::try_new(name.as_str()).is_ok()) {
        let value = maker.part(name).value(name, shape);
        let literal = hcl::literal(&value);
        text += &format!("output \"{name}\" {{\n  value = {literal}\n  depends_on = [{dependencies}]\n}}\n");
        values.insert(name.clone(), value);
    }
    replace_file(&dir.join("outputs.tf"), &text)?;
    Ok(values.into())
}

/// Hands each of a module's `terraform_remote_state` blocks to the stub provider.
pub(super) fn take_over_states(module: &mut ModuleFiles) {
    let readers = module.uses().into_iter().filter(|used| used.block == "data" && used.kind == STATE_READER);
    for name in readers.map(|used| used.body.name.clone()).collect::<Vec<_>>() {
        module.overrides["data"][STATE_READER][name] = json!({"provider": "applyrace"});
        module.overrides["terraform"] = json!({"required_providers": {"applyrace": {"source": STATE_PROVIDER}}});
    }
}

/// Declares each aliased provider that the root in `dir` uses and lacks. A command would have generated those.
pub(super) fn write_aliases(dir: &Path, tree: &BlockTree) -> Result<(), FolderError> {
    let mut used = BTreeSet::new();
    for node in tree.nodes.values().filter(|node| node.prefix.is_empty()) {
        match &node.kind {
            BlockKind::Resource(resource) => used.extend([&resource.configuration]),
            BlockKind::Call { providers, .. } => used.extend(providers.values()),
            _ => {}
        }
    }
    let lacking = used.into_iter().filter(|name| !tree.nodes.contains_key(&format!("provider.{name}")));
    let blocks: Vec<Value> =
        lacking.filter_map(|name| name.split_once('.')).map(|(name, alias)| json!({name: {"alias": alias}})).collect();
    if blocks.is_empty() {
        return Ok(());
    }
    replace_file(&dir.join(ALIASES_FILE), &json!({"provider": blocks}).to_string())
}
