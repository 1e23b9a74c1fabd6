//! The steps from the user's folders to a sandbox: copy, fetch, open the gate's network, and initialise.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use applyrace_model::Tool;
use applyrace_programs::{GateNetwork, Job, Moto, Programs, Protection, Scratch};

use super::charts::{self, Charts, Repositories};
use super::layout::Layout;
use super::survey::{Context, Survey};
use super::withheld::Consequences;
use super::{Cloud, Clusters, Inputs, Purpose, Renewal, Sandbox, WorkingCopy, additions, install, providers, secrets};
use crate::error::FolderError;
use crate::files::names::is_configuration;
use crate::process::{self, isolate};
use crate::sandbox;
use crate::source::Folder;
use crate::source::packages::Packages;
use crate::source::provider::Role;

/// In a network namespace, where it is free in every run.
const KUBERNETES_PORT: u16 = 6443;

impl Sandbox {
    /// Makes an initialised working copy of each folder. Each can destroy what earlier ones made.
    ///
    /// What is unsafe in the folders is taken out before any tool runs, and in a downloaded module before any provider
    /// runs. No cluster is needed until [`Self::connect`].
    /// `token_source` is the program of an [`Auth::DataSource`](super::Auth::DataSource).
    pub async fn prepare(
        tool: Tool,
        programs: &Programs,
        token_source: Option<&[String]>,
        folders: &[Folder],
        inputs: &Inputs,
    ) -> Result<(Self, Vec<WorkingCopy>), FolderError> {
        let scratch = [Scratch::new("tf")?, Scratch::for_sockets()?];
        let mut layout = Layout::create(scratch[0].path(), scratch[1].path(), folders.len())?;
        let protection = programs.protection_for(inputs.allow_exec).await;
        let mut confinement = layout.confinement(protection.clone()).reading(programs.readable());
        let mut surveys =
            survey(Context { tool, programs, folders, inputs, layout: &layout, confinement: &confinement }).await?;
        layout.secrets = secrets::of_variables(&surveys);
        for (folder, survey) in folders.iter().zip(&surveys) {
            // applyrace has written these itself, from a plan.
            if matches!(folder, Folder::Files(_)) {
                confinement = confinement.reading(charts::named_in(survey));
            }
        }
        let context = Context { tool, programs, folders, inputs, layout: &layout, confinement: &confinement };
        let mut copies = get_modules(&mut surveys, context).await?;

        let (network, moto) = open_network(&surveys, &protection, programs).await?;
        let (gate_socket, network) =
            (network.listen(KUBERNETES_PORT).map_err(FolderError::Network)?, Arc::new(network));
        let gate_url = format!("https://{}", gate_socket.local_addr().map_err(FolderError::Network)?);
        let mut cloud = None;
        if let Some(moto) = moto {
            cloud.insert(Cloud::open(moto, &network, &confinement.on(network.clone()))?).adopt_account(&surveys);
            for survey in &mut surveys {
                survey.leave_logins_to_the_relay()?;
            }
        }
        // The relay keeps a release from fetching its chart once the dry pass has had its turn at that.
        let repositories = match inputs.purpose {
            Purpose::WholeRace if cloud.is_none() && protection.is_enforced() => Repositories::None,
            Purpose::WholeRace if cloud.is_none() && programs.is_offline() => Repositories::OnLoopback,
            _ => Repositories::Any,
        };
        let charts = Charts::copy(&inputs.charts, repositories, &layout, programs).await?;
        for survey in &mut surveys {
            survey.lead_releases_to(&charts)?;
        }

        let selections = providers::select(&surveys, token_source.is_some(), programs);
        let mut caveats = Vec::new();
        for ((copy, survey), selection) in copies.iter_mut().zip(&surveys).zip(selections) {
            // A module that was fetched may ask for another version.
            let (build, caveat) = providers::tool(survey, &surveys, programs, inputs);
            (copy.binary, copy.tool_version) = (programs.path_of(build).await?, build.version);
            additions::write(survey, &selection, token_source, &layout)?;
            caveats.extend(caveat.into_iter().chain(install::providers(copy, selection, programs).await?));
            copy.confinement = copy.confinement.clone().on(network.clone());
            copy.cloud_url = cloud.as_ref().map(|cloud| cloud.url.clone());
        }

        let (Consequences { assumed, mut doubts, unread }, mut seen) = (Consequences::of(&surveys), BTreeSet::new());
        caveats.extend(surveys.iter().flat_map(Survey::caveats).chain(assumed));
        caveats.retain(|caveat| seen.insert(caveat.clone()));
        doubts.extend(surveys.last_mut().map(|survey| std::mem::take(&mut survey.doubts)).unwrap_or_default());
        let uses = surveys.iter().flat_map(|survey| &survey.modules).flat_map(|module| module.uses());
        let types = uses.map(|used| used.kind).chain(token_source.map(|_| "external")).map(str::to_owned).collect();
        let [clusters, accounts] = [Role::Cluster, Role::Cloud].map(|role| Clusters::of(&surveys, role));
        let sandbox = Self {
            layout,
            caveats,
            doubts,
            unread,
            clusters,
            accounts,
            types,
            cloud,
            gate_socket,
            gate_url,
            _scratch: scratch,
        };
        Ok((sandbox, copies))
    }
}

async fn survey(context: Context<'_>) -> Result<Vec<Survey>, FolderError> {
    let (folders, mut surveys) = (context.folders, Vec::new());
    for (folder, places) in folders.iter().zip(&context.layout.places) {
        let packages = Packages::new(&context.inputs.modules, folder, folders);
        match Survey::of(folder, &packages, places, context).await {
            Ok(survey) => surveys.push(survey),
            Err(error) => return Err(in_the_tools_words(error, context).await),
        }
    }
    Ok(surveys)
}

/// Working copies that have their modules, and no providers yet.
async fn get_modules(surveys: &mut [Survey], context: Context<'_>) -> Result<Vec<WorkingCopy>, FolderError> {
    let (Context { tool, programs, inputs, layout, confinement, .. }, mut copies) = (context, Vec::new());
    for index in 0..surveys.len() {
        let (build, _) = providers::tool(&surveys[index], surveys, programs, inputs);
        let survey = &mut surveys[index];
        let mut copy = WorkingCopy::new(tool, &programs.path_of(build).await?, survey.root(), layout, confinement);
        copy.tool_version = build.version;
        copy.variables = survey.variables.clone();
        copy.modules = install::modules(&mut copy, survey).await?;
        copy.facts = survey.facts(layout).into();
        let mut documents = survey.modules.iter().flat_map(|module| &module.documents);
        copy.may_refer_to_a_status = documents.any(|document| document.mentions("status"));
        copy.renewal = Renewal::of(survey);
        copies.push(copy);
    }
    Ok(copies)
}

/// With the emulator, if a folder uses AWS.
async fn open_network(
    surveys: &[Survey],
    protection: &Protection,
    programs: &Programs,
) -> Result<(GateNetwork, Option<Moto>), FolderError> {
    let Some(user) = surveys.iter().find(|survey| survey.uses_aws()) else {
        return Ok((GateNetwork::open(protection).await.map_err(FolderError::Network)?, None));
    };
    let (moto, network) = Cloud::requirements(programs, protection, &user.original).await?;
    Ok((network, Some(moto)))
}

/// Swaps our parser's complaint for the tool's own, if it has one too. `fmt` only parses.
async fn in_the_tools_words(error: FolderError, context: Context<'_>) -> FolderError {
    let Context { tool, programs, layout, confinement, .. } = context;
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
            failed_to: "read",
            path: file.clone(),
            output: layout.shown(&output.stderr),
        },
        _ => error,
    }
}
