//! Copying one folder with all that it refers to, and guarding each module on the way.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    env, fs,
    path::{Path, PathBuf},
};

use applyrace_model::Caveat;
use applyrace_programs::{Network, Programs};

use super::stubs::Caller;
use super::terragrunt::Guesses;
use super::{
    Error, Folder, Inputs, Purpose, Tool,
    backend::Backend,
    charts::Charts,
    environment,
    error::{unreadable, unwritable},
    guard::{self, Logins},
    lock,
    mirror::{Mirror, is_left_out},
    module::{Module, Use, is_variables_file},
    origin::Origin,
    packages::{self, Packages},
    policy::{self, Refusal},
    providers::{Role, Source},
    provisioners::{self, LocalCommands, Provisioner},
    reach, stubs,
    syntax::{Document, Fragment},
    terragrunt::Unit,
    variables::{VariableFiles, Variables},
    working_copy::{Layout, Places},
};

const ON_THIS_MACHINE: [&str; 6] = ["./", "../", "/", "file:", "git::file:", "git::/"];

/// What all the folders of a sandbox share.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) tool: Tool,
    pub(super) programs: &'a Programs,
    pub(super) inputs: &'a Inputs,
    pub(super) layout: &'a Layout,
}

/// What the dry pass needs to know of a folder, and that its copy no longer shows.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub(crate) backend: Backend,
    pub(crate) provisioners: Vec<Provisioner>,
    pub(crate) guesses: Guesses,
    /// The copies of the encrypted files that the tool would have read.
    pub(crate) encrypted: Vec<PathBuf>,
    /// The copy of every file.
    pub(crate) files: Vec<PathBuf>,
    /// Whether the root has no configuration file.
    pub(crate) is_empty: bool,
    pub(crate) has_chart_logins: bool,
}

pub(super) struct Survey {
    pub(super) tool: Tool,
    /// The root module as the user knows it.
    pub(super) original: PathBuf,
    /// The root module comes first.
    pub(super) modules: Vec<Module>,
    /// The versions in the user's lock file.
    pub(super) locked: BTreeMap<Source, String>,
    /// The strings among the values of its variables.
    pub(super) values: Vec<Fragment>,
    pub(super) variables: Variables,
    /// Why it can be found wrong, but never right.
    pub(super) doubts: Vec<String>,
    logins: Logins,
    root: PathBuf,
    mirror: Mirror,
    commands: LocalCommands,
    network: Network,
    guarded: BTreeSet<PathBuf>,
    /// How many of the modules, from the first on, are reached by relative paths alone.
    local_modules: usize,
    /// Of a Terragrunt unit.
    backend: Backend,
    guesses: Guesses,
    /// The copies of the variable files that are encrypted.
    encrypted: Vec<PathBuf>,
    notes: Vec<Caveat>,
}

impl Survey {
    /// Runs no tool. Modules that only the tool can find are for [`Survey::add_installed`].
    pub(super) async fn of(
        folder: &Folder,
        packages: &Packages,
        places: &Places,
        context: Context<'_>,
    ) -> Result<Self, Error> {
        let Context { tool, programs, inputs, layout } = context;
        let (origin, dir) = folder.open().await?;
        let mut mirror = Mirror::new(&places.mirror, origin);
        let mut original = mirror.include(&dir).await?;
        let VariableFiles { arguments, fragments: values, caveats: mut notes, encrypted } =
            VariableFiles::copy(&inputs.var_files, &mut mirror).await?;
        for file in &inputs.environment_files {
            mirror.include(&original.join(file)).await?;
        }
        let (mut variables, mut doubts, mut backend) = (Variables::default(), Vec::new(), Backend::default());
        let mut guesses = Guesses::default();
        let unit = Unit { dir: &original, tool, programs, inputs, packages, layout, places };
        if let Some(rendered) = Box::pin(unit.render(&mut mirror)).await? {
            notes.extend(rendered.caveats);
            guesses = rendered.guesses;
            (variables, doubts, backend) = (rendered.variables, rendered.doubts, rendered.backend);
            let origin =
                Origin::Overlay { dir: original.clone(), entries: rendered.entries, rest: mirror.into_origin().into() };
            mirror = Mirror::new(&places.rendered, origin);
            mirror.include(&original).await?;
            original = rendered.root;
        }
        variables.arguments.extend(arguments);

        let root = mirror.copy_of(&original);
        fs::create_dir_all(root.join(".terraform")).map_err(unwritable(&root))?;
        let locked = lock::read(&root, &original, tool)?;
        let (modules, guarded, logins, network) = (Vec::new(), BTreeSet::new(), Logins::Removed, programs.network());
        let commands = if inputs.allow_exec && inputs.purpose != Purpose::DryPass {
            LocalCommands::Run
        } else {
            LocalCommands::Skipped
        };
        let mut survey = Self {
            tool,
            original,
            modules,
            locked,
            values,
            variables,
            doubts,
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
        survey.add_local_modules(packages).await?;
        survey.local_modules = survey.modules.len();
        survey.check_root(folder)?;
        survey.follow_variables().await?;
        Ok(survey)
    }

    /// The copy of the root module.
    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Guards the modules that the tool has installed, given by their keys and folders. Returns the copy of each, by
    /// its prefix.
    pub(super) async fn add_installed(
        &mut self,
        installed: &[(String, PathBuf)],
    ) -> Result<BTreeMap<String, PathBuf>, Error> {
        let (mut modules, mut refusals) = (BTreeMap::from([(String::new(), self.root.clone())]), Vec::new());
        for (key, dir) in installed.iter().filter(|(key, _)| !key.is_empty()) {
            let prefix: String = key.split('.').map(|name| format!("module.{name}.")).collect();
            self.adopt_links(dir).await?;
            let copy = self.root.join(dir).canonicalize().map_err(unreadable(&self.original.join(dir)))?;
            match self.mirror.original_of(&copy) {
                Some(original) => self.add_module(&original, &prefix).await?,
                None => {
                    let reason = format!("{} is outside the copy", prefix.trim_end_matches('.'));
                    refusals.push(Refusal { reason, way_out: "give the module a relative source" });
                }
            }
            modules.insert(prefix, copy);
        }
        policy::enforce(&self.original, &refusals).map(|()| modules)
    }

    /// Makes a stub of each remote module that is not `installed`. False if there is none.
    pub(super) fn stub_all_but(&mut self, installed: &BTreeMap<String, PathBuf>) -> Result<bool, Error> {
        let mut has_any = false;
        for (position, module) in self.modules.iter_mut().enumerate() {
            let caller = if position < self.local_modules { Caller::Local } else { Caller::Installed };
            let is_missing = |name: &str| !installed.contains_key(&format!("{}module.{name}.", module.prefix));
            let missing = module.calls().into_iter().filter(|(name, (source, _))| {
                is_a_download(source)
                    && is_missing(name)
                    && !module.supplied_calls.iter().any(|supplied| supplied == name)
            });
            for name in missing.map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
                stubs::replace_call(&self.root, module, &name, caller)?;
                guard::strip(module, self.logins)?;
                module.write_overrides()?;
                has_any = true;
            }
        }
        Ok(has_any)
    }

    pub(super) fn facts(&self, layout: &Layout) -> Facts {
        let mut backend = self.backend.clone();
        for (_, setting) in self.modules.iter().take(1).flat_map(|root| root.inside("terraform")) {
            if ["backend", "cloud"].contains(&setting.name.as_str()) {
                backend.add(setting, &|text| layout.scrub(text));
            }
        }
        let signs_in = |used: &Use<'_>| {
            let settings: &[&str] =
                if used.block == "provider" { &["registry", "registries"] } else { &["repository_password"] };
            used.local_name == "helm" && settings.iter().any(|name| used.body.child(name).is_some())
        };
        Facts {
            backend,
            guesses: self.guesses.clone(),
            provisioners: self.modules.iter().flat_map(provisioners::all).collect(),
            encrypted: self
                .modules
                .iter()
                .flat_map(|module| &module.encrypted)
                .chain(&self.encrypted)
                .cloned()
                .collect(),
            files: self.mirror.files().map(|file| self.mirror.copy_of(file)).collect(),
            is_empty: self.is_empty(),
            has_chart_logins: self.modules.iter().any(|module| module.uses().iter().any(signs_in)),
        }
    }

    fn is_empty(&self) -> bool {
        self.modules.first().is_none_or(|root| root.documents.is_empty())
    }

    pub(super) fn uses_aws(&self) -> bool {
        let uses = |module: &Module| module.uses().iter().any(|it| module.source(it.local_name).role() == Role::Cloud);
        self.modules.iter().any(uses)
    }

    /// Gives the providers' blocks back what leads them to an EKS cluster.
    pub(super) fn leave_logins_to_the_relay(&mut self) -> Result<(), Error> {
        self.logins = Logins::LeftToTheRelay;
        let mut with_providers = self.modules.iter().filter(|module| module.inside("provider").next().is_some());
        with_providers.try_for_each(|module| guard::strip(module, self.logins))
    }

    pub(super) fn lead_releases_to(&mut self, charts: &Charts) -> Result<(), Error> {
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
                if module.source(&provider.name).role() == Role::Cluster && !lost.is_empty() {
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

    /// Adds the root, and the modules that it leads to with no download.
    async fn add_local_modules(&mut self, packages: &Packages) -> Result<(), Error> {
        let mut waiting = VecDeque::from([(self.original.clone(), String::new())]);
        while let Some((dir, prefix)) = waiting.pop_front() {
            let dir = self.mirror.include(&dir).await?;
            let known = self.modules.len();
            // The tool reports a module that is missing.
            if self.mirror.copy_of(&dir).is_dir() {
                self.add_module(&dir, &prefix).await?;
            }
            let Some(module) = self.modules.get_mut(known) else { continue };
            let calls = module.calls().into_iter();
            let calls: Vec<_> = calls
                .map(|(name, (source, version))| (name.to_owned(), source.to_owned(), version.map(str::to_owned)))
                .collect();
            for (name, source, version) in calls {
                let prefix = format!("{prefix}module.{name}.");
                if packages::is_local(&source) {
                    let target = self.mirror.include(&dir.join(&source)).await?;
                    if stubs::is_in_an_empty_submodule(&self.mirror.copy_of(&target)) {
                        stubs::replace_call(&self.root, module, &name, Caller::Local)?;
                    } else {
                        waiting.push_back((target, prefix));
                    }
                } else if let Some((package, inner)) = packages.find(&source, version.as_deref()) {
                    let package = self.mirror.include_from_disk(package).await?;
                    let target = set_aside(&self.mirror, &self.original, package)?.join(inner);
                    module.supply(&name, &packages::relative_source(&dir, &target));
                    waiting.push_back((target, prefix));
                } else if policy::is_in_a_bucket(&source) || self.network == Network::Offline && is_a_download(&source)
                {
                    stubs::replace_call(&self.root, module, &name, Caller::Local)?;
                }
            }
            guard::strip(module, self.logins)?;
            module.write_overrides()?;
        }
        Ok(())
    }

    async fn add_module(&mut self, original: &Path, prefix: &str) -> Result<(), Error> {
        if !self.guarded.insert(original.into()) {
            return Ok(());
        }
        let mut module = Module::read(&self.mirror.copy_of(original), original, prefix, self.tool, self.commands)?;
        stubs::take_over_states(&mut module);
        guard::strip(&module, self.logins)?;
        module.write_overrides()?;
        for document in &module.documents {
            if document.mentions("dirname(abspath(") || document.mentions("dirname(path.cwd") {
                self.notes.push(Caveat::FilesNotCopied(document.original.clone()));
            }
        }
        let is_downloaded = original.starts_with(self.original.join(".terraform"));
        if !is_downloaded {
            for document in &module.documents {
                self.follow(&document.outline.fragments, original).await?;
            }
        }
        self.modules.push(module);
        Ok(())
    }

    /// The tool installs a module with an absolute source as a link to the user's own folder.
    async fn adopt_links(&mut self, dir: &Path) -> Result<(), Error> {
        let link = self.root.join(dir.iter().take(3).collect::<PathBuf>());
        if dir.starts_with(".terraform/modules")
            && let Ok(target) = fs::read_link(&link)
            && self.mirror.original_of(&target).is_none()
        {
            let target = self.mirror.include(&target).await?;
            fs::remove_file(&link)
                .and_then(|()| std::os::unix::fs::symlink(self.mirror.copy_of(&target), &link))
                .map_err(unwritable(&link))?;
        }
        Ok(())
    }

    /// A path may be meant from the module that names it, or from the root.
    async fn follow(&mut self, fragments: &[Fragment], module: &Path) -> Result<(), Error> {
        let paths: BTreeSet<_> = fragments.iter().flat_map(reach::climbing_paths).collect();
        for path in paths.into_iter().filter(|path| !Path::new(path).ancestors().any(is_left_out)) {
            self.mirror.include(&module.join(path)).await?;
            // A bare `..` from a child module is the child's parent; the root's could be huge.
            if path.contains(char::is_alphanumeric) {
                self.mirror.include(&self.original.join(path)).await?;
            }
        }
        Ok(())
    }

    async fn follow_variables(&mut self) -> Result<(), Error> {
        let mut fragments = std::mem::take(&mut self.values);
        for file in fs::read_dir(&self.root).map_err(unwritable(&self.root))?.flatten() {
            if file.file_name().to_str().is_some_and(is_variables_file) {
                fragments
                    .extend(Document::read(&file.path(), &self.original.join(file.file_name()))?.outline.fragments);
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
    fn check_root(&mut self, folder: &Folder) -> Result<(), Error> {
        let dir = self.original.display();
        let is_empty = self.is_empty();
        match folder {
            Folder::Dir(_) if is_empty => {
                let mut files = fs::read_dir(&self.root).map_err(unwritable(&self.root))?.flatten();
                if files.any(|file| !file.file_name().as_encoded_bytes().starts_with(b".")) {
                    return Err(Error::NoConfiguration {
                        dir: self.original.clone(),
                        tool: self.tool.program().name(),
                    });
                }
                self.notes.push(Caveat::EmptyFolder(dir.to_string()));
            }
            Folder::Git { .. } if is_empty => self.notes.push(Caveat::EmptyAtCommit(dir.to_string())),
            Folder::Files(_) => return Ok(()),
            Folder::Dir(_) | Folder::Git { .. } => {}
        }
        let selected =
            env::var("TF_WORKSPACE").or_else(|_| fs::read_to_string(self.original.join(".terraform/environment")));
        let selected = selected.ok().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        self.variables.workspace = self.variables.workspace.take().or(selected);
        Ok(())
    }
}

fn is_a_download(source: &str) -> bool {
    !ON_THIS_MACHINE.iter().any(|start| source.starts_with(start)) && source != ".."
}

/// The tool empties `.terraform/modules/KEY` before it installs that key, so a package that lies there is moved.
fn set_aside(mirror: &Mirror, root: &Path, package: PathBuf) -> Result<PathBuf, Error> {
    let Ok(key) = package.strip_prefix(root.join(".terraform/modules")) else { return Ok(package) };
    let aside = root.join(".terraform/supplied").join(key);
    let copy = mirror.copy_of(&aside);
    if !copy.exists() {
        let moved = fs::create_dir_all(&copy).and_then(|()| fs::rename(mirror.copy_of(&package), &copy));
        moved.map_err(unwritable(&copy))?;
    }
    Ok(aside)
}
