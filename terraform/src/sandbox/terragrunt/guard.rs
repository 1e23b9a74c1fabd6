//! Taking out of a copied Terragrunt file all that reaches a state, an account or a shell.

use std::path::Path;

use applyrace_model::Caveat;

use crate::sandbox::{
    Error, Inputs,
    cloud::DEFAULT_ACCOUNT,
    policy::{Hazard, Refusal},
    syntax::{Call, Document, Item, quoted},
};

/// It is in Terragrunt's message if a file that was not guarded is to be read.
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
    pub(super) refusals: Vec<Refusal>,
    pub(super) caveats: Vec<Caveat>,
    /// The variables of the environment that it may have.
    pub(super) environment: Vec<String>,
}

/// `unit` is the copy of the unit, and `mirror` the folder that stands for `/`.
pub(super) fn guard(mut document: Document, unit: &Path, mirror: &Path, inputs: &Inputs) -> Result<Guarded, Error> {
    let (mut refusals, mut caveats, mut environment, mut splices) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let confine = within(mirror, [unit, document.copy.parent().unwrap_or(unit)]);
    let confined = |expression| document.wrapping(expression, &format!("[for {PATH_VARIABLE} in ["), &confine);
    let removed = removed(&document);

    let includes =
        document.outline.items.iter().filter(|item| item.name == "include").chain(document.inside("include"));
    for path in includes.flat_map(|include| include.named("path")) {
        splices.extend(path.expression.iter().flat_map(confined));
    }
    for path in document.inside("dependency").flat_map(|dependency| dependency.named("config_path")) {
        splices.extend(path.expression.iter().flat_map(confined));
        let (start, end) = (path.extent.start, path.extent.end);
        splices.extend([(start..start, "\n".to_owned()), (end..end, "\nskip_outputs = true\n".to_owned())]);
    }
    let hooks = document.inside("terraform").filter(|item| HOOKS.contains(&&*item.name) && !inputs.allow_exec);
    refusals
        .extend(hooks.map(|hook| {
            Refusal::new(Hazard::Local, &format!("a {} runs a command", hook.name), &document.place(hook))
        }));

    let is_kept = |call: &&Call| !removed.iter().any(|item| item.extent.contains(&call.extent.start));
    for Call { name, line, extent, first_argument } in document.outline.calls.iter().filter(is_kept) {
        let place = format!("{}:{line}", document.original.display());
        let mut refuse = |hazard, what| refusals.push(Refusal::new(hazard, &format!("{name}() {what}"), &place));
        match name.as_str() {
            "read_terragrunt_config" => splices.extend(first_argument.iter().flat_map(confined)),
            "run_cmd" if !inputs.allow_exec => refuse(Hazard::Local, "runs a command"),
            "sops_decrypt_file" => refuse(Hazard::Remote, "asks a key service"),
            "get_aws_account_id" => {
                splices.push((extent.clone(), quoted(DEFAULT_ACCOUNT)));
                caveats.push(Caveat::MadeUp(format!("get_aws_account_id() is {DEFAULT_ACCOUNT}")));
            }
            _ if name.starts_with("get_aws_") => refuse(Hazard::Remote, "asks AWS"),
            "get_env" => {
                let variable = first_argument.as_ref().map_or("", |it| document.source(it).trim_matches('"'));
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
    Ok(Guarded { text: document.without(&[])?, refusals, caveats, environment })
}

fn removed(document: &Document) -> Vec<&Item> {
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
