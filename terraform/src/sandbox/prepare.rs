//! The steps from the user's folders to a sandbox: copy, fetch, open the gate's network, and initialise.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use applyrace_model::Tool;
use applyrace_programs::{GateNetwork, Job, Moto, Programs, Protection, Scratch};

use super::charts::{self, GivenCharts, Repositories};
use super::layout::Layout;
use super::module_tree::{ModuleTree, SandboxContext};
use super::providers::ProviderPolicy;
use super::withheld::Consequences;
use super::{
    AwsSandbox, Inputs, ProviderTargets, Sandbox, SandboxPurpose, TokenRenewal, WorkingCopy, additions, install,
    providers, secrets,
};
use crate::error::FolderError;
use crate::files::names::is_configuration;
use crate::plan::RealPlan;
use crate::process::{self, isolate};
use crate::sandbox;
use crate::source::Folder;
use crate::source::packages::Packages;
use crate::source::provider::SandboxRole;

/// In a network namespace, where it is free in every run.
const KUBERNETES_PORT: u16 = 6443;

/// What the tool has failed to do with a file that it cannot parse.
const PARSE: &str = "read";

/// Does the work of [`Sandbox::prepare`].
pub(super) async fn prepare_sandbox(
    tool: Tool,
    programs: &Programs,
    token_source: Option<&[String]>,
    folders: &[Folder],
    inputs: &Inputs,
) -> Result<(Sandbox, Vec<WorkingCopy>), FolderError> {
    let scratch = [Scratch::new("tf")?, Scratch::for_sockets()?];
    let mut layout = Layout::create(scratch[0].path(), scratch[1].path(), folders.len())?;
    let protection = programs.protection_for(inputs.allow_exec).await;
    let mut confinement = layout.confinement(protection.clone()).reading(programs.readable());
    let mut module_trees =
        copy_folders(SandboxContext { tool, programs, folders, inputs, layout: &layout, confinement: &confinement })
            .await?;
    let real_plan = inputs.real_plan.as_deref().map(RealPlan::read).transpose();
    let real_plan = real_plan.map_err(|error| FolderError::RealPlan(error.to_string()))?;
    layout.secrets = secrets::of_variables(&module_trees, real_plan.as_ref());
    for (folder, module_tree) in folders.iter().zip(&module_trees) {
        // applyrace has written these itself, from a plan.
        if matches!(folder, Folder::Files(_)) {
            confinement = confinement.reading(charts::named_in(module_tree));
        }
    }
    let context = SandboxContext { tool, programs, folders, inputs, layout: &layout, confinement: &confinement };
    let mut copies = get_modules(&mut module_trees, context).await?;

    let (network, moto) = open_network(&module_trees, &protection, programs).await?;
    let (gate_socket, network) = (network.listen(KUBERNETES_PORT).map_err(FolderError::Network)?, Arc::new(network));
    let gate_url = format!("https://{}", gate_socket.local_addr().map_err(FolderError::Network)?);
    let mut aws = None;
    if let Some(moto) = moto {
        aws.insert(AwsSandbox::open(moto, &network, protection.clone())?)
            .adopt_account(&module_trees, real_plan.as_ref());
    }
    let keeps_logins = aws.is_some()
        || inputs.purpose != SandboxPurpose::WholeRace && module_trees.iter().any(ModuleTree::uses_a_modelled_cluster);
    if keeps_logins {
        for module_tree in &mut module_trees {
            module_tree.leave_logins_to_the_relay()?;
        }
    }
    // The relay keeps a release from fetching its chart once the dry pass has had its turn at that.
    let repositories = match inputs.purpose {
        SandboxPurpose::WholeRace if aws.is_none() && protection.is_enforced() => Repositories::None,
        SandboxPurpose::WholeRace if aws.is_none() && programs.is_offline() => Repositories::OnLoopback,
        _ => Repositories::Any,
    };
    let charts = GivenCharts::copy(&inputs.charts, repositories, &layout, programs).await?;
    for module_tree in &mut module_trees {
        module_tree.lead_releases_to(&charts)?;
    }

    let may_run_modelled =
        protection.is_enforced() && network.is_a_namespace() && inputs.purpose != SandboxPurpose::WholeRace;
    let policy = ProviderPolicy { programs, has_token_source: token_source.is_some(), may_run_modelled };
    // A race gets the providers that its dry pass had.
    if !programs.is_offline() && inputs.purpose != SandboxPurpose::ScopedRace {
        policy.download(&module_trees, &copies).await.map_or(Ok(()), Err)?;
    }
    let selections = policy.select(&module_trees);
    let mut caveats = Vec::new();
    for ((copy, module_tree), selection) in copies.iter_mut().zip(&module_trees).zip(selections) {
        // A module that was fetched may ask for another version.
        let (build, caveat) = providers::tool(module_tree, &module_trees, programs, inputs);
        (copy.binary, copy.tool_version) = (programs.path_of(build).await?, build.version);
        additions::write(module_tree, &selection, token_source, &layout)?;
        caveats.extend(caveat.into_iter().chain(install::providers(copy, &selection, programs).await?));
        copy.confinement = copy.confinement.clone().on(network.clone());
        copy.aws_url = aws.as_ref().map(|aws| aws.url.clone());
    }

    let (Consequences { assumed, mut doubts, unread }, mut seen) = (Consequences::of(&module_trees), BTreeSet::new());
    caveats.extend(module_trees.iter().flat_map(ModuleTree::caveats).chain(assumed));
    caveats.retain(|caveat| seen.insert(caveat.clone()));
    doubts
        .extend(module_trees.last_mut().map(|module_tree| std::mem::take(&mut module_tree.doubts)).unwrap_or_default());
    let uses = module_trees.iter().flat_map(|module_tree| &module_tree.modules).flat_map(|module| module.uses());
    let types = uses.map(|used| used.kind).chain(token_source.map(|_| "external")).map(str::to_owned).collect();
    let [clusters, accounts, other_accounts] = [SandboxRole::Cluster, SandboxRole::Aws, SandboxRole::Other]
        .map(|role| ProviderTargets::of(&module_trees, role));
    let sandbox = Sandbox {
        layout,
        caveats,
        doubts,
        unread,
        clusters,
        accounts,
        other_accounts,
        keeps_logins,
        real_plan,
        types,
        aws,
        gate_socket,
        gate_url,
        _scratch: scratch,
    };
    Ok((sandbox, copies))
}

async fn copy_folders(context: SandboxContext<'_>) -> Result<Vec<ModuleTree>, FolderError> {
    let (folders, mut module_trees) = (context.folders, Vec::new());
    for (folder, places) in folders.iter().zip(&context.layout.places) {
        let packages = Packages::new(&context.inputs.modules, folder, folders);
        match ModuleTree::of(folder, &packages, places, context).await {
            Ok(module_tree) => module_trees.push(module_tree),
            Err(error) => {
                let is_earlier = context.inputs.purpose == SandboxPurpose::DryPass && module_trees.is_empty();
                return Err(match in_the_tools_words(error, context).await {
                    FolderError::Tool { tool, failed_to: PARSE, path, output } if is_earlier => {
                        let error = Box::new(FolderError::Tool { tool, failed_to: PARSE, path: path.clone(), output });
                        FolderError::EarlierIsInvalid { file: path, error }
                    }
                    other => other,
                });
            }
        }
    }
    Ok(module_trees)
}

/// Working copies that have their modules, and no providers yet.
async fn get_modules(
    module_trees: &mut [ModuleTree],
    context: SandboxContext<'_>,
) -> Result<Vec<WorkingCopy>, FolderError> {
    let (SandboxContext { tool, programs, inputs, layout, confinement, .. }, mut copies) = (context, Vec::new());
    for index in 0..module_trees.len() {
        let (build, _) = providers::tool(&module_trees[index], module_trees, programs, inputs);
        let module_tree = &mut module_trees[index];
        let mut copy = WorkingCopy::new(tool, &programs.path_of(build).await?, module_tree.root(), layout, confinement);
        copy.tool_version = build.version;
        copy.variables = module_tree.variables.clone();
        copy.modules = install::modules(&mut copy, module_tree).await?;
        copy.facts = module_tree.facts(layout).into();
        let mut documents = module_tree.modules.iter().flat_map(|module| &module.documents);
        copy.may_refer_to_a_status = documents.any(|document| document.mentions("status"));
        copy.renewal = TokenRenewal::of(module_tree);
        copies.push(copy);
    }
    Ok(copies)
}

/// With the emulator, if a folder uses AWS.
async fn open_network(
    module_trees: &[ModuleTree],
    protection: &Protection,
    programs: &Programs,
) -> Result<(GateNetwork, Option<Moto>), FolderError> {
    let Some(user) = module_trees.iter().find(|module_tree| module_tree.uses_aws()) else {
        return Ok((GateNetwork::open(protection).await.map_err(FolderError::Network)?, None));
    };
    let (moto, network) = AwsSandbox::requirements(programs, protection, &user.original).await?;
    Ok((network, Some(moto)))
}

/// Swaps our parser's complaint for the tool's own, if it has one too. `fmt` only parses.
async fn in_the_tools_words(error: FolderError, context: SandboxContext<'_>) -> FolderError {
    let SandboxContext { tool, programs, layout, confinement, .. } = context;
    let FolderError::Syntax { file, copy, .. } = &error else { return error };
    // The tool quotes the line, which in any other file may be a secret's.
    if !is_configuration(file) {
        return error;
    }
    let (Some(name), Ok(binary)) = (copy.file_name(), programs.path(sandbox::program_of(tool)).await) else {
        return error;
    };
    if copy.extension().is_some_and(|extension| extension == "json")
        || fs::copy(copy, layout.caller_dir.join(name)).is_err()
    {
        return error;
    }
    let mut command = confinement.command(&binary, Job::Client);
    isolate(&mut command, &layout.home());
    command.current_dir(&layout.caller_dir);
    command.args(["fmt", "-no-color", "-write=false"]).arg(Path::new(".").join(name));
    match process::run(command, process::LOCAL_DEADLINE).await {
        Ok(output) if !output.status.success() => FolderError::Tool {
            tool: tool.name(),
            failed_to: PARSE,
            path: file.clone(),
            output: layout.shown(&output.stderr),
        },
        _ => error,
    }
}
