//! Taking out of a copied Terragrunt file all that reaches a state, an account or a shell.

use std::path::Path;

use applyrace_model::Caveat;
use applyrace_model::placeholder::{DEFAULT_ACCOUNT, TOKEN_PATTERN};

use super::unknowns::{Unknowns, fallback, placeholder, token};
use crate::error::FolderError;
use crate::hcl::{FunctionCall, HclDocument, Item, Splice, quoted};
use crate::sandbox::Inputs;
use crate::sandbox::backend::BackendSettings;

/// This name is in Terragrunt's message if a file that was not guarded is to be read.
pub(super) const PATH_VARIABLE: &str = "applyrace_path";

/// They say where the state is, as whom to act, or how and whether to run the tool.
const REMOVED: [&str; 15] = [
    "remote_state",
    "iam_role",
    "iam_assume_role_duration",
    "iam_assume_role_session_name",
    "iam_web_identity_token",
    "engine",
    "terraform_binary",
    "terraform_version_constraint",
    "terragrunt_version_constraint",
    "download_dir",
    "dependencies",
    "errors",
    "exclude",
    "skip",
    "prevent_destroy",
];
pub(super) const HOOKS: [&str; 3] = ["before_hook", "after_hook", "error_hook"];

/// A file with none of these in it is left as it is, even if it cannot be parsed: it may be another program's.
pub(super) fn may_need_guarding(text: &str) -> bool {
    let others = ["run_cmd", "sops_", "get_aws_", "read_terragrunt_config", "include", "dependency"];
    REMOVED.iter().chain(&HOOKS).chain(&others).any(|word| text.contains(word))
}

pub(super) struct Guarded {
    pub(super) text: String,
    pub(super) backend: BackendSettings,
    pub(super) caveats: Vec<Caveat>,
    /// The variables of the environment that it may have.
    pub(super) environment: Vec<String>,
}

/// `unit` is the copy of the unit, and `mirror` the folder that stands for `/`.
pub(super) fn guard(
    mut document: HclDocument,
    unit: &Path,
    mirror: &Path,
    inputs: &Inputs,
    unknowns: &Unknowns,
) -> Result<Guarded, FolderError> {
    let (mut caveats, mut environment, mut splices) = (Vec::new(), Vec::new(), Vec::new());
    let mut backend = BackendSettings::default();
    for block in document.outline.items.iter().filter(|item| item.name == "remote_state") {
        backend.add(block, &str::to_owned);
    }
    let confine = within(mirror, [unit, document.copy.parent().unwrap_or(unit)]);
    let confined = |expression| document.wrapping(expression, &format!("[for {PATH_VARIABLE} in ["), &confine);
    let mut removed = removed(&document);

    let includes =
        document.outline.items.iter().filter(|item| item.name == "include").chain(document.inside("include"));
    for path in includes.flat_map(|include| include.named("path")) {
        splices.extend(path.expression.iter().flat_map(confined));
    }
    for dependency in document.inside("dependency") {
        for path in dependency.named("config_path") {
            splices.extend(path.expression.iter().flat_map(confined));
            splices.extend(mocking(&document, dependency, path, unknowns));
        }
    }
    // An output's placeholder is a string, which an input may fail to index. The variable then gets one of its own
    // type.
    let is_guessed = |input: &&Item| input.text().contains("dependency.") || unknowns.inputs.contains(&input.name);
    for input in document.inside("inputs").filter(is_guessed) {
        let otherwise = format!(", {})", token(&format!("{} {}", input.name, written(&document, input))));
        splices
            .extend(input.expression.iter().flat_map(|expression| document.wrapping(expression, "try(", &otherwise)));
    }
    for local in document.inside("locals") {
        if let (Some(shape), Some(expression)) = (unknowns.locals.get(&local.name), &local.expression) {
            let otherwise = format!(", {})", fallback(&local.name, shape, &written(&document, local)));
            splices.extend(document.wrapping(expression, "try(", &otherwise));
        }
    }
    // A file whose whole text comes from a command is left empty.
    for contents in document.inside("generate").flat_map(|block| block.named("contents")).flat_map(|it| &it.expression)
    {
        splices.extend(document.wrapping(contents, "replace(", &format!(", \"/^{TOKEN_PATTERN}$/\", \"\")")));
    }
    for hook in document.inside("terraform").filter(|item| HOOKS.contains(&&*item.name) && !inputs.allow_exec) {
        let name = hook.children.first().map_or("", |label| &label.name);
        caveats.push(Caveat::Assumed(format!(
            "Terragrunt's hook {name} changes nothing, so it was skipped; --allow-exec runs it"
        )));
        removed.push(hook);
    }
    let is_kept = |call: &&FunctionCall| !removed.iter().any(|item| item.extent.contains(&call.extent.start));
    for FunctionCall { name, extent, first_argument, argument_count, .. } in
        document.outline.calls.iter().filter(is_kept)
    {
        let written = document.source(extent);
        match name.as_str() {
            "read_terragrunt_config" => splices.extend(first_argument.iter().flat_map(confined)),
            "run_cmd" if !inputs.allow_exec => {
                splices.push((extent.clone(), token(written)));
                caveats.push(Caveat::Assumed(
                    "placeholders for the results of run_cmd(); --allow-exec runs it".to_owned(),
                ));
            }
            // sops leaves a file's keys readable, so it still has the form that the unit expects.
            "sops_decrypt_file" => {
                splices.push((extent.start..extent.start + name.len(), "file".to_owned()));
                caveats.push(Caveat::Assumed(
                    "placeholders for what sops_decrypt_file() reads; give the variables with --var-file".to_owned(),
                ));
            }
            "get_aws_account_id" => {
                splices.push((extent.clone(), quoted(DEFAULT_ACCOUNT)));
                caveats.push(Caveat::MadeUp(format!("get_aws_account_id() is {DEFAULT_ACCOUNT}")));
            }
            _ if name.starts_with("get_aws_") => {
                splices.push((extent.clone(), placeholder(name, name)));
                caveats.push(Caveat::MadeUp(format!("{name}() is a placeholder")));
            }
            "get_env" => {
                let variable = first_argument.as_ref().map_or("", |it| document.source(it).trim_matches('"'));
                if let (Some(only), 1) = (first_argument, argument_count) {
                    splices.push((only.end..only.end, format!(", {}", placeholder(variable, variable))));
                }
                if inputs.allow_exec {
                    environment.push(variable.to_owned());
                } else if !variable.starts_with("TF_VAR_") {
                    caveats.push(Caveat::MadeUp(format!("get_env() finds no {variable}, unless with --allow-exec")));
                }
            }
            _ => {}
        }
    }
    splices.extend(removed.into_iter().map(|item| (item.extent.clone(), String::new())));
    document.splices = splices;
    Ok(Guarded { text: document.without(&[])?, backend, caveats, environment })
}

/// An expression's text with no spaces. As a seed, it makes an edit show in the placeholder, and no change of layout.
fn written(document: &HclDocument, item: &Item) -> String {
    item.expression.iter().flat_map(|expression| document.source(expression).split_whitespace()).collect()
}

/// Keeps a dependency from reading its state, and gives it a placeholder for each output that it has no mock for.
fn mocking(document: &HclDocument, dependency: &Item, path: &Item, unknowns: &Unknowns) -> Vec<Splice> {
    let used = unknowns.outputs.get(&dependency.name).into_iter().flatten();
    let entries: Vec<_> = used
        .map(|output| format!("{} = {}", quoted(output), token(&format!("{} {output}", dependency.name))))
        .collect();
    let (mocks, start, end) = (format!("{{{}}}", entries.join(", ")), path.extent.start, path.extent.end);
    let mut splices = vec![(start..start, "\n".to_owned()), (end..end, "\nskip_outputs = true\n".to_owned())];
    match dependency.child("mock_outputs").and_then(|own| own.expression.as_ref()) {
        Some(own) => splices.extend(document.wrapping(own, &format!("merge({mocks}, "), ")")),
        None => splices.push((end..end, format!("mock_outputs = {mocks}\n"))),
    }
    splices
}

fn removed(document: &HclDocument) -> Vec<&Item> {
    let of_dependencies = document.inside("dependency").flat_map(|dependency| &dependency.children);
    let on_outputs =
        of_dependencies.filter(|item| item.name == "skip_outputs" || item.name.starts_with("mock_outputs_"));
    document.outline.items.iter().filter(|item| REMOVED.contains(&&*item.name)).chain(on_outputs).collect()
}

/// The end of an expression that fails unless the path can lead only to a guarded file: one in the mirror that ends
/// with `.hcl`. A relative path may be meant from either of `bases`.
fn within(mirror: &Path, bases: [&Path; 2]) -> String {
    let (path, text) = (PATH_VARIABLE, |dir: &Path| quoted(&format!("{}/", dir.display())));
    let meanings = bases.map(|base| {
        format!("abspath(substr({path}, 0, 1) == \"/\" ? {path} : format(\"%s%s\", {}, {path}))", text(base))
    });
    let is_guarded = format!(
        "trimprefix(it, {}) != it && (trimsuffix(it, \".hcl\") != it || !try(fileexists(it), false))",
        text(mirror)
    );
    format!("] : {path} if alltrue([for it in [{}] : {is_guarded}])][0]", meanings.join(", "))
}
