//! Copying one folder with all that it refers to, and guarding each module on the way.

pub(super) mod modules;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use applyrace_model::{Caveat, InconclusiveReason, Tool};
use applyrace_programs::{Confinement, Network, Programs};

use self::modules::add_local_modules;
use super::backend::BackendSettings;
use super::charts::GivenCharts;
use super::guard::{self, LoginHandling};
use super::layout::{Layout, Places};
use super::module::{ModuleFiles, ProviderUse};
use super::policy::{self, UnsafePart};
use super::provider_files::{self, ProviderFile};
use super::provisioners::{self, LocalCommands, Provisioner};
use super::terragrunt::{Guesses, TerragruntUnit};
use super::variables::{RootVariables, VariableFiles};
use super::{Inputs, SandboxPurpose, lock};
use crate::error::{FolderError, unwritable};
use crate::files::names::{is_left_out, is_variables_file};
use crate::files::paths::normalised;
use crate::files::{Boundary, is_named_variables_file};
use crate::hcl::variables::values_in;
use crate::hcl::{Fragment, HclDocument, paths};
use crate::process::environment;
use crate::source::Folder;
use crate::source::mirror::{FileMirror, Withheld};
use crate::source::packages::{Packages, name_of_package};
use crate::source::provider::{ProviderSource, SandboxRole};

/// What all the folders of a sandbox share.
#[derive(Clone, Copy)]
pub(super) struct SandboxContext<'a> {
    pub(super) tool: Tool,
    pub(super) programs: &'a Programs,
    pub(super) folders: &'a [Folder],
    pub(super) inputs: &'a Inputs,
    pub(super) layout: &'a Layout,
    pub(super) confinement: &'a Confinement,
}

/// What the dry pass needs to know of a folder, and that its copy no longer shows.
#[derive(Debug, Default)]
pub(crate) struct FolderFacts {
    pub(crate) backend: BackendSettings,
    pub(crate) provisioners: Vec<Provisioner>,
    pub(crate) provider_files: Vec<ProviderFile>,
    pub(crate) guesses: Guesses,
    /// The copies of the encrypted files that the tool would have read.
    pub(crate) encrypted: Vec<PathBuf>,
    /// The copy of every file.
    pub(crate) files: Vec<PathBuf>,
    /// Whether the root has no configuration file.
    pub(crate) is_empty: bool,
    pub(crate) has_chart_logins: bool,
    /// The tool that the repository's files speak for.
    pub(crate) indicated_tool: Option<Tool>,
    /// The `required_version` of each module.
    pub(crate) tool_versions: Vec<String>,
    /// The helm provider's locked version, and the constraints on it.
    pub(crate) helm_versions: Vec<String>,
    /// What `--module` would call each module that a stub stands in for, by the address of its call.
    pub(crate) stub_sources: BTreeMap<String, String>,
}

pub(super) struct ModuleTree {
    pub(super) tool: Tool,
    /// The root module as the user knows it.
    pub(super) original: PathBuf,
    /// The root module comes first.
    pub(super) modules: Vec<ModuleFiles>,
    /// The versions in the user's lock file.
    pub(super) locked: BTreeMap<ProviderSource, String>,
    /// The strings among the values of its variables.
    pub(super) values: Vec<Fragment>,
    pub(super) variables: RootVariables,
    /// Why a race of the folder can fail, but cannot prove it safe.
    pub(super) doubts: Vec<InconclusiveReason>,
    environment_files: Vec<PathBuf>,
    logins: LoginHandling,
    root: PathBuf,
    mirror: FileMirror,
    commands: LocalCommands,
    network: Network,
    guarded: BTreeSet<PathBuf>,
    /// How many of the modules, from the first on, are reached by relative paths alone.
    local_modules: usize,
    /// The backend that a Terragrunt unit sets.
    backend: BackendSettings,
    guesses: Guesses,
    /// The copies of the variable files that are encrypted.
    encrypted: Vec<PathBuf>,
    notes: Vec<Caveat>,
}

impl ModuleTree {
    /// Runs no tool. Modules that only the tool can find are for [`modules::add_installed`].
    pub(super) async fn of(
        folder: &Folder,
        packages: &Packages,
        places: &Places,
        context: SandboxContext<'_>,
    ) -> Result<Self, FolderError> {
        let SandboxContext { tool, programs, folders, inputs, layout, confinement } = context;
        let (origin, dir) = folder.open().await?;
        let mut boundary = Boundary::around(&dir, programs);
        let files = inputs.var_files.iter().map(PathBuf::as_path);
        for named in files.chain(packages.dirs()).chain(folders.iter().filter_map(Folder::on_disk)) {
            boundary.add(named);
        }
        let mut mirror = FileMirror::new(&places.mirror, origin, boundary);
        let mut original = mirror.include(&dir).await?;
        let VariableFiles { arguments, fragments: values, caveats: mut notes, encrypted } =
            VariableFiles::copy(&inputs.var_files, &mut mirror).await?;
        for file in &inputs.environment_files {
            mirror.include(&original.join(file)).await?;
        }
        let (mut variables, mut doubts, mut backend) =
            (RootVariables::default(), Vec::new(), BackendSettings::default());
        let mut guesses = Guesses::default();
        let unit = TerragruntUnit { dir: &original, tool, programs, inputs, packages, layout, places, confinement };
        let mut rendered = Box::pin(unit.render(&mut mirror)).await;
        if let Err(FolderError::Tool { output, .. }) = &mut rendered {
            output.extend(mirror.withheld().iter().map(|withheld| format!("\n{}", withheld.words(&original))));
        }
        if let Some(rendered) = rendered? {
            notes.extend(rendered.caveats);
            guesses = rendered.guesses;
            (variables, doubts, backend) = (rendered.variables, rendered.doubts, rendered.backend);
            mirror = mirror.overlaid(&places.rendered, original.clone(), rendered.entries);
            mirror.include(&original).await?;
            original = rendered.root;
        }
        variables.arguments.extend(arguments);

        let root = mirror.copy_of(&original);
        fs::create_dir_all(root.join(".terraform")).map_err(unwritable(&root))?;
        if let Some(file) =
            variables.files().find(|file| root.join(file).exists() && !confinement.shows(&root.join(file)))
        {
            let reason = format!("the variables file {file} is outside the repository");
            policy::enforce(&original, &[UnsafePart { reason, way_out: "pass --allow-read PATH if it may be read" }])?;
        }
        let locked = lock::read(&root, &original, tool)?;
        let (modules, guarded, logins, network) =
            (Vec::new(), BTreeSet::new(), LoginHandling::Removed, programs.network());
        let commands = if inputs.allow_exec && inputs.purpose != SandboxPurpose::DryPass {
            LocalCommands::Run
        } else {
            LocalCommands::Skipped
        };
        let mut module_tree = Self {
            tool,
            original,
            modules,
            locked,
            values,
            variables,
            doubts,
            environment_files: inputs.environment_files.clone(),
            logins,
            root,
            mirror,
            commands,
            network,
            guarded,
            local_modules: 0,
            backend,
            guesses,
            encrypted,
            notes,
        };
        add_local_modules(&mut module_tree, packages).await?;
        module_tree.local_modules = module_tree.modules.len();
        module_tree.check_root(folder)?;
        module_tree.follow_variables().await?;
        Ok(module_tree)
    }

    /// The copy of the root module.
    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn facts(&self, layout: &Layout) -> FolderFacts {
        let mut backend = self.backend.clone();
        for (_, setting) in self.modules.iter().take(1).flat_map(|root| root.inside("terraform")) {
            if ["backend", "cloud"].contains(&setting.name.as_str()) {
                backend.add(setting, &|text| layout.scrub(text));
            }
        }
        let signs_in = |used: &ProviderUse<'_>| {
            let settings: &[&str] =
                if used.block == "provider" { &["registry", "registries"] } else { &["repository_password"] };
            used.local_name == "helm" && settings.iter().any(|name| used.body.child(name).is_some())
        };
        let mut stub_sources = BTreeMap::new();
        for module in &self.modules {
            for (name, (source, version)) in module.calls() {
                if module.stub_calls.iter().any(|call| call == name) {
                    stub_sources.insert(format!("{}module.{name}", module.prefix), name_of_package(source, version));
                }
            }
        }
        FolderFacts {
            backend,
            stub_sources,
            guesses: self.guesses.clone(),
            provisioners: self.modules.iter().flat_map(provisioners::all).collect(),
            provider_files: self.modules.iter().flat_map(provider_files::all).collect(),
            encrypted: self
                .modules
                .iter()
                .flat_map(|module| &module.encrypted)
                .chain(&self.encrypted)
                .cloned()
                .collect(),
            files: self.mirror.files().map(|file| self.mirror.copy_of(file)).collect(),
            is_empty: self.is_empty(),
            indicated_tool: super::indicated_tool(&self.original),
            tool_versions: super::providers::required_versions(self),
            helm_versions: super::providers::wanted_versions(&ProviderSource::parse("helm", self.tool), self),
            has_chart_logins: self.modules.iter().any(|module| module.uses().iter().any(signs_in)),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.modules.first().is_none_or(|root| root.documents.is_empty())
    }

    pub(super) fn withheld(&self) -> &BTreeSet<Withheld> {
        self.mirror.withheld()
    }

    /// Each value that one of its variables may get, by the variable's name and as it is written.
    pub(super) fn written_values(&self) -> Vec<(String, String)> {
        let files =
            self.mirror.files().filter(|file| is_named_variables_file(file) && file.starts_with(&self.original));
        let mut values: Vec<_> = files.flat_map(|file| values_in(&self.mirror.copy_of(file))).collect();
        values.extend(self.environment_files.iter().flat_map(|file| values_in(&self.root.join(file))));
        values.extend(self.variables.all(&self.root).into_iter().map(|(name, given)| (name, given.text)));
        values
    }

    pub(super) fn uses_aws(&self) -> bool {
        let uses = |module: &ModuleFiles| {
            module.uses().iter().any(|it| module.source(it.local_name).role() == SandboxRole::Aws)
        };
        self.modules.iter().any(uses)
    }

    /// Whether it makes a cluster in a modelled cloud, or looks one up.
    pub(super) fn uses_a_modelled_cluster(&self) -> bool {
        let is_a_cluster = |kind: &str| applyrace_model::type_table::row(kind).is_some_and(|row| row.is_cluster);
        self.modules.iter().any(|module| module.uses().iter().any(|it| is_a_cluster(it.kind)))
    }

    /// Gives the providers' blocks back what leads them to a managed cluster.
    pub(super) fn leave_logins_to_the_relay(&mut self) -> Result<(), FolderError> {
        self.logins = LoginHandling::LeftToTheRelay;
        for module in self.modules.iter().filter(|module| module.inside("provider").next().is_some()) {
            guard::strip(module, self.logins)?;
        }
        Ok(())
    }

    pub(super) fn lead_releases_to(&mut self, charts: &GivenCharts) -> Result<(), FolderError> {
        for module in &mut self.modules {
            let splices = charts.splices(module);
            if !splices.is_empty() {
                module.add_splices(splices);
                guard::strip(module, self.logins)?;
            }
        }
        Ok(())
    }

    pub(super) fn caveats(&self) -> Vec<Caveat> {
        let mut caveats = self.notes.clone();
        let (mut replaced, mut refers_to_resources) = (BTreeSet::new(), false);
        for module in &self.modules {
            let unread = module.unread.iter();
            caveats.extend(unread.map(|file| Caveat::FileUnread(file.clone())));
            for (_, provider) in module.inside("provider") {
                let lost = guard::lost_settings(module, provider, self.logins);
                if module.source(&provider.name).role() == SandboxRole::Cluster && !lost.is_empty() {
                    let alias = provider.child("alias").map(|alias| format!(".{}", alias.text())).unwrap_or_default();
                    refers_to_resources |= lost.into_iter().any(guard::may_refer_to_a_resource);
                    replaced.insert(format!("{}provider.{}{alias}", module.prefix, provider.name));
                }
            }
        }
        // One connection that is spelt out, or given by variables, has no order and no second cluster to lose.
        if replaced.len() > 1 || refers_to_resources {
            caveats.push(Caveat::ConnectionReplaced { providers: replaced.into_iter().collect() });
        }
        caveats.extend(self.mirror.caveats());
        caveats
    }

    /// A path may be meant from the module that names it, or from the root.
    async fn follow(&mut self, fragments: &[Fragment], module: &Path) -> Result<(), FolderError> {
        let paths: BTreeSet<_> = fragments.iter().flat_map(paths::climbing_paths).collect();
        for path in paths.into_iter().filter(|path| !Path::new(path).ancestors().any(is_left_out)) {
            let from_module = self.mirror.include(&module.join(path)).await?;
            // A bare `..` from a child module is the child's parent; the root's could be huge.
            let from_root = self.original.join(path);
            let is_a_wrong_guess =
                self.mirror.copy_of(&from_module).exists() && !self.mirror.may_copy(&normalised(&from_root));
            if path.contains(char::is_alphanumeric) && !is_a_wrong_guess {
                self.mirror.include(&from_root).await?;
            }
        }
        Ok(())
    }

    async fn follow_variables(&mut self) -> Result<(), FolderError> {
        let mut fragments = std::mem::take(&mut self.values);
        for file in fs::read_dir(&self.root).map_err(unwritable(&self.root))?.flatten() {
            if file.file_name().to_str().is_some_and(is_variables_file) {
                fragments
                    .extend(HclDocument::read(&file.path(), &self.original.join(file.file_name()))?.outline.fragments);
            }
        }
        let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(environment::is_input_variable));
        let variables = variables.chain(self.variables.environment.clone());
        fragments.extend(variables.map(|(_, value)| Fragment::Closed(value.to_string_lossy().into())));
        self.follow(&fragments, &self.original.clone()).await?;
        self.values = fragments;
        Ok(())
    }

    /// A wrong folder would pass for an empty configuration, and survive everything.
    fn check_root(&mut self, folder: &Folder) -> Result<(), FolderError> {
        let dir = self.original.display();
        let is_empty = self.is_empty();
        match folder {
            Folder::Dir(_) if is_empty => {
                let mut files = fs::read_dir(&self.root).map_err(unwritable(&self.root))?.flatten();
                if files.any(|file| !file.file_name().as_encoded_bytes().starts_with(b".")) {
                    return Err(FolderError::NoConfiguration { dir: self.original.clone(), tool: self.tool.name() });
                }
                self.notes.push(Caveat::EmptyFolder(dir.to_string()));
            }
            Folder::Git { .. } if is_empty => self.notes.push(Caveat::EmptyAtCommit(dir.to_string())),
            Folder::Files(_) => return Ok(()),
            Folder::Dir(_) | Folder::Git { .. } | Folder::Patched { .. } => {}
        }
        let selected = env::var("TF_WORKSPACE").ok().or_else(|| selected_workspace(&self.original));
        let selected = selected.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        self.variables.workspace = self.variables.workspace.take().or(selected);
        Ok(())
    }
}

/// The file may have been committed, as a link to anything.
fn selected_workspace(root: &Path) -> Option<String> {
    let file = root.join(".terraform/environment");
    fs::read_to_string(file.canonicalize().ok().filter(|real| *real == file && real.is_file())?).ok()
}
