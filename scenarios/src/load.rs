//! From a file to one checked spec for each strategy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::expand::Expander;
use crate::format::ChangeKeys;
use crate::library::SHARED_STRATEGIES;
use crate::node::{YamlNode, YamlShape};
use crate::read::{Completeness, read_one, read_with_parents};
use crate::source::{FileSource, may_read, outside_the_repository};
use crate::{Error, Manifest, Place, Settings, Spec, built_in_names, change, checks, did_you_mean, manifests, typed};

const MAX_STRATEGIES: usize = 100;
const DEFAULT_STRATEGY: &str = "parallel";

/// Where a scenario is found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScenarioOrigin {
    /// In the library, under this name.
    BuiltIn(String),
    /// On disk.
    File(PathBuf),
}

impl ScenarioOrigin {
    /// A built-in name wins over a file of that name, which `./NAME` reaches.
    pub fn of(name_or_path: &str) -> Self {
        let is_path = name_or_path.contains(['.', '/', '\\']) || Path::new(name_or_path).is_file();
        if is_path && !built_in_names().contains(&name_or_path) {
            Self::File(name_or_path.into())
        } else {
            Self::BuiltIn(name_or_path.to_owned())
        }
    }

    pub(crate) fn source(&self, named_at: &Place) -> Result<FileSource, Error> {
        match self {
            Self::File(path) => Ok(FileSource::Disk(path.clone())),
            Self::BuiltIn(name) if built_in_names().contains(&name.as_str()) => {
                Ok(FileSource::Library(format!("{name}.yaml").into()))
            }
            Self::BuiltIn(name) => Err(named_at
                .error("there is no built-in scenario and no file of this name", did_you_mean(name, built_in_names()))),
        }
    }
}

/// A scenario file, with whatever it extends.
#[derive(Clone, Debug)]
pub struct Scenario {
    origin: ScenarioOrigin,
    name: String,
    base: YamlNode,
    strategies: IndexMap<String, YamlNode>,
    shared: YamlNode,
    work: FirstActor,
}

/// What its first actor does.
#[derive(Clone, Debug)]
enum FirstActor {
    Operations,
    /// The change that the file names.
    Named(Box<ChangeKeys>),
    /// A change that comes with no file.
    Given,
}

/// One strategy of a scenario, checked and ready to run.
#[derive(Clone, Debug)]
pub struct Strategy {
    /// Its name.
    pub name: String,
    /// Where its scenario is found.
    pub origin: ScenarioOrigin,
    /// The settings that apply to it.
    pub settings: Settings,
    /// The scenario with this strategy laid over it.
    pub spec: Spec,
    /// The set-up, read.
    pub manifests: Vec<Manifest>,
    /// The twin's own set-up, if it has one.
    pub twin_manifests: Option<Vec<Manifest>>,
    /// What is applied after the twin's `before`.
    pub twin_additions: Vec<Manifest>,
    /// The spec's `folder`, found.
    pub folder: Option<PathBuf>,
    tree: Arc<YamlNode>,
}

impl Strategy {
    /// A strategy that comes from no file.
    pub fn of_spec(name: &str, spec: Spec, manifests: Vec<Manifest>) -> Self {
        let tree = Arc::new(YamlNode { place: Place::file(&spec.name), ..YamlNode::default() });
        let origin = ScenarioOrigin::BuiltIn(spec.name.clone());
        Self {
            name: name.to_owned(),
            origin,
            settings: Settings::new(),
            spec,
            manifests,
            twin_manifests: None,
            twin_additions: Vec::new(),
            folder: None,
            tree,
        }
    }

    /// Whether one is a clone of the other.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tree, &other.tree)
    }

    /// Where its scenario begins.
    pub fn place(&self) -> Place {
        self.tree.place.clone()
    }

    /// The place of the first value that holds all of these words, for errors found later.
    pub fn place_of(&self, words: &[&str]) -> Place {
        let parts = ["actors", "standIns", "prepare", "invariants", "rules", "faults"];
        let found = (parts.iter().filter_map(|key| self.tree.get(key)))
            .find_map(|part| part.find(&|text| words.iter().all(|word| text.contains(word))));
        found.unwrap_or(&self.tree).place.clone()
    }
}

impl Scenario {
    /// Reads a scenario. Its strategies are checked when they are asked for.
    pub fn load(origin: ScenarioOrigin) -> Result<Self, Error> {
        let source = match &origin {
            ScenarioOrigin::BuiltIn(name) => origin.source(&Place::file(name))?,
            ScenarioOrigin::File(path) => FileSource::Disk(path.clone()),
        };
        let mut base = read_with_parents(&source, &source.place(), 0, Completeness::Whole)?;
        let Some(name_node) = base.get("name") else {
            return Err(base.place.error("the scenario has no name", "add a line like `name: my-race`"));
        };
        let name: String = typed::read(name_node)?;
        check_name(&name, &name_node.place)?;
        let Some(keys) = base.take("change").as_ref().map(change::keys_at).transpose()? else {
            return Self::of_tree(origin, name, base, FirstActor::Operations, DEFAULT_STRATEGY);
        };
        let (tree, strategy) = (change::tree(&keys, &base.place.clone(), Some(base))?, change::own_strategy(&keys));
        Self::of_tree(origin, name, tree, FirstActor::Named(Box::new(keys)), strategy)
    }

    /// The scenario of a change that comes with no file. Of `keys`, only those that are laid over it count.
    pub fn of_change(name: &str, keys: &ChangeKeys) -> Result<Self, Error> {
        let tree = change::tree(keys, &Place::file(name), None)?;
        Self::of_tree(
            ScenarioOrigin::BuiltIn(name.to_owned()),
            name.to_owned(),
            tree,
            FirstActor::Given,
            change::own_strategy(keys),
        )
    }

    fn of_tree(
        origin: ScenarioOrigin,
        name: String,
        mut base: YamlNode,
        work: FirstActor,
        default: &str,
    ) -> Result<Self, Error> {
        let listed = base.take("strategies").unwrap_or_default();
        typed::read::<IndexMap<String, Option<IndexMap<String, Value>>>>(&listed)?;
        let mut strategies = IndexMap::new();
        for (name, node) in listed.entries() {
            check_name(name, &node.place)?;
            strategies.insert(name.clone(), or_empty(node.clone()));
        }
        if strategies.len() > MAX_STRATEGIES {
            return Err(listed
                .place
                .error(format!("over the limit of {MAX_STRATEGIES} strategies"), "split the file with `extends`"));
        }
        if strategies.is_empty() {
            strategies.insert(default.to_owned(), YamlNode { place: base.place.clone(), ..YamlNode::default() });
        }
        let mut shared = read_one(&FileSource::Library(SHARED_STRATEGIES.into()), &base.place)?;
        if !matches!(work, FirstActor::Operations) {
            for item in shared.map_mut().into_iter().flat_map(IndexMap::values_mut) {
                change::aim_at_the_applier(item);
            }
        }
        Ok(Self { origin, name, base, strategies, shared, work })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The strategies that it lists.
    pub fn strategy_names(&self) -> impl Iterator<Item = &str> {
        self.strategies.keys().map(String::as_str)
    }

    /// The strategies that apply to any scenario.
    pub fn shared_names(&self) -> impl Iterator<Item = &str> {
        self.shared.entries().map(|(name, _)| name.as_str())
    }

    /// Every strategy that it lists, checked.
    pub fn strategies(&self, settings: &Settings) -> Result<Vec<Strategy>, Error> {
        self.strategy_names().map(|name| self.strategy(name, settings)).collect()
    }

    /// A listed or shared strategy, checked. Settings for parameters that it lacks are passed over.
    pub fn strategy(&self, name: &str, settings: &Settings) -> Result<Strategy, Error> {
        let mut tree = self.laid_over(name)?;
        let declared = tree.take("params").unwrap_or_default();
        let mut params: IndexMap<String, Value> = typed::read(&declared)?;
        let settings: Settings = settings.clone().into_iter().filter(|(key, _)| params.contains_key(key)).collect();
        for (key, text) in &settings {
            params[key] = like_default(key, text, &params[key])?;
        }
        let tree = Expander::new(params.clone()).expand(&tree)?;
        let named = if let FirstActor::Named(keys) = &self.work { Some(ChangeKeys::clone(keys)) } else { None };
        let spec = Spec { params, name: self.name.clone(), change: named, ..typed::read(&tree)? };
        change::check(&spec, &tree, !matches!(self.work, FirstActor::Operations))?;
        checks::check(&spec, &tree)?;
        let manifests = manifests::of_setup(tree.get("setup").map_or(&[], YamlNode::items))?;
        let twin_setup = tree.get("twin").and_then(|twin| twin.get("setup"));
        let twin_manifests = twin_setup.map(|setup| manifests::of_setup(setup.items())).transpose()?;
        let twin_additions =
            manifests::of_setup(tree.get("twin").and_then(|twin| twin.get("thenSetup")).map_or(&[], YamlNode::items))?;
        let folder = spec.folder.as_ref().map(|path| folder_at(&tree.nearest(&["folder"]).place, path)).transpose()?;
        Ok(Strategy {
            twin_manifests,
            twin_additions,
            folder,
            name: name.to_owned(),
            origin: self.origin.clone(),
            settings,
            spec,
            manifests,
            tree: Arc::new(tree),
        })
    }

    fn laid_over(&self, name: &str) -> Result<YamlNode, Error> {
        let own = match (self.strategies.get(name), self.shared.get(name)) {
            (Some(own), _) => own.clone(),
            (None, Some(_)) => YamlNode::default(),
            (None, None) => {
                let help = did_you_mean(name, self.strategy_names().chain(self.shared_names()));
                return Err(Place::file(&self.name).error(format!("there is no strategy `{name}`"), help));
            }
        };
        for key in ["format", "name", "extends", "change", "strategies"] {
            if let Some(node) = own.get(key) {
                return Err(node
                    .place
                    .error(format!("a strategy cannot set `{key}`"), "move it to the top of the file"));
            }
        }
        let shared = match own.get("use").or(self.base.get("use")) {
            None => self.shared.get(name),
            Some(node) => {
                let wanted: String = typed::read(node)?;
                let unknown = || {
                    node.place.error(
                        format!("unknown shared strategy `{wanted}`"),
                        did_you_mean(&wanted, self.shared_names()),
                    )
                };
                Some(self.shared.get(&wanted).ok_or_else(unknown)?)
            }
        };
        let mut tree = self.base.clone();
        for mut layer in shared.cloned().into_iter().chain([own]) {
            spread_over_actors(&mut tree);
            for key in ["setup", "assumes"] {
                prepend(tree.get(key), &mut layer, key);
            }
            spread(layer.get("everyActor"), &mut tree);
            tree.merge(layer);
        }
        spread_over_actors(&mut tree);
        tree.place = self.base.place.clone();
        Ok(tree)
    }
}

fn folder_at(place: &Place, path: &str) -> Result<PathBuf, Error> {
    match FileSource::beside(place, path) {
        FileSource::Disk(folder) if !may_read(&folder) => Err(outside_the_repository(&folder, place)),
        FileSource::Disk(folder) if folder.is_dir() => Ok(folder),
        _ => Err(place.error(format!("`{path}` is not a folder"), "give its path from this file")),
    }
}

/// A layer's `everyActor` overrides what the layers below said of each actor.
fn spread(settings: Option<&YamlNode>, tree: &mut YamlNode) {
    let Some(settings) = settings else { return };
    for actor in actors_of(tree) {
        actor.merge(settings.clone());
    }
}

/// Gives the tree's own `everyActor` to each actor as defaults.
fn spread_over_actors(tree: &mut YamlNode) {
    let Some(defaults) = tree.get("everyActor").cloned() else { return };
    for actor in actors_of(tree).filter(|actor| !actor.is_null()) {
        let own = std::mem::replace(actor, defaults.clone());
        actor.merge(own);
    }
}

fn actors_of(tree: &mut YamlNode) -> impl Iterator<Item = &mut YamlNode> {
    let actors = tree.map_mut().and_then(|top| top.get_mut("actors")).and_then(YamlNode::map_mut);
    actors.into_iter().flat_map(IndexMap::values_mut)
}

pub(crate) fn prepend(base: Option<&YamlNode>, layer: &mut YamlNode, key: &str) {
    if let (Some(base), Some(YamlNode { shape: YamlShape::List(items), .. })) =
        (base, layer.map_mut().and_then(|m| m.get_mut(key)))
    {
        items.splice(0..0, base.items().iter().cloned());
    }
}

pub(crate) fn or_empty(node: YamlNode) -> YamlNode {
    if node.is_null() { YamlNode { place: node.place, ..YamlNode::default() } } else { node }
}

/// A setting has the type of the default that it replaces, so text stays text.
fn like_default(key: &str, text: &str, default: &Value) -> Result<Value, Error> {
    if default.is_string() {
        return Ok(text.into());
    }
    serde_json::from_str(text)
        .ok()
        .filter(|value| std::mem::discriminant(value) == std::mem::discriminant(default))
        .ok_or_else(|| {
            Place::file(&format!("--set {key}"))
                .error(format!("`{text}` is the wrong kind of value"), format!("give one like its default, {default}"))
        })
}

/// Names become parts of file names and commands.
pub(crate) fn check_name(name: &str, place: &Place) -> Result<(), Error> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_plain && name.len() <= 80 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(place.error(
        format!("{name:?} cannot be a name"),
        "use up to 80 letters, digits, `-` and `_`, and start with a letter or digit",
    ))
}
